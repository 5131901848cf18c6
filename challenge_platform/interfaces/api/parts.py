"""What pages, awards, tasks and phases have in common."""

from typing import Any

from django.db import transaction
from rest_framework import serializers

from ...editing import parts
from .endpoint import Endpoint
from .shapes import Model, RuleChangeSerializer, slug_field


class PartSerializer(RuleChangeSerializer, Model):
    slug = slug_field()
    position = serializers.IntegerField(required=False, min_value=0, help_text="From 0. A new one goes last.")


class PartEndpoint(Endpoint):
    def place(self, part: Any, position: int | None) -> Any:
        if position is not None and position != part.position:
            parts.move(self.user, part, position)
        return part

    @transaction.atomic
    def change(self, part: Any, reason: str = "", position: int | None = None, **values: Any) -> Any:
        parts.change(self.user, part, values, reason)
        return self.place(part, position)
