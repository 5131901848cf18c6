"""A challenge's pages, their images, and its awards."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path

from ...challenges.models import Award, Image, Page
from ...challenges.routes import CHALLENGE
from ...challenges.setting import settings_of
from ...editing import images, parts
from .endpoint import Endpoint, Who, operation
from .files import FileEndpoint, IncomingSerializer
from .parts import PartEndpoint, PartSerializer
from .shapes import Model, RuleChangeSerializer


class PageSerializer(PartSerializer):
    class Meta:
        model = Page
        fields = [*settings_of(Page), "position"]


class ImageSerializer(Model):
    class Meta:
        model = Image
        fields = ["id", "name"]


class AwardSerializer(RuleChangeSerializer, Model):
    class Meta:
        model = Award
        fields = ["id", *settings_of(Award), "reason"]


class Pages(PartEndpoint):
    @operation(Who.ANYONE, lists=PageSerializer)
    def get(self) -> QuerySet[Page]:
        """List the pages, as Markdown"""
        return self.challenge.pages.all()

    @operation(Who.ORGANIZERS, takes=PageSerializer, gives=PageSerializer, status=201)
    def post(self, position: int | None = None, **values: Any) -> Page:
        """Add a page"""
        return self.place(parts.add_page(self.user, self.challenge, values), position)


class OnePage(PartEndpoint):
    @operation(Who.ORGANIZERS, takes=PageSerializer, gives=PageSerializer)
    def patch(self, page: str, **values: Any) -> Page:
        """Change a page"""
        return self.change(get_object_or_404(self.challenge.pages, slug=page), **values)

    @operation(Who.ORGANIZERS)
    def delete(self, page: str) -> None:
        """Delete a page"""
        parts.delete(self.user, get_object_or_404(self.challenge.pages, slug=page))


class Images(FileEndpoint):
    @operation(Who.ORGANIZERS, lists=ImageSerializer)
    def get(self) -> QuerySet[Image]:
        """List the images"""
        return self.challenge.images.all()

    @operation(Who.ORGANIZERS, takes=IncomingSerializer, gives=ImageSerializer, status=201)
    def post(self, **values: Any) -> Image:
        """Add an image
        Pages show it as `images/<name>`. It replaces one of the same name.
        """
        return images.add_image(self.user, self.challenge, self.take_file(values))


class OneImage(Endpoint):
    @operation(Who.ORGANIZERS)
    def delete(self, id: int) -> None:
        """Delete an image"""
        images.delete_image(self.user, get_object_or_404(self.challenge.images, pk=id))


class Awards(Endpoint):
    @operation(Who.ANYONE, lists=AwardSerializer)
    def get(self) -> QuerySet[Award]:
        """List the awards"""
        return self.challenge.awards.all()

    @operation(Who.ORGANIZERS, takes=AwardSerializer, gives=AwardSerializer, status=201)
    def post(self, reason: str = "", **values: Any) -> Award:
        """Add an award"""
        return parts.add_award(self.user, self.challenge, values, reason)


class OneAward(PartEndpoint):
    @operation(Who.ORGANIZERS, takes=AwardSerializer, gives=AwardSerializer)
    def patch(self, id: int, **values: Any) -> Award:
        """Change an award"""
        return self.change(get_object_or_404(self.challenge.awards, pk=id), **values)

    @operation(Who.ORGANIZERS, filters=RuleChangeSerializer)
    def delete(self, id: int, reason: str = "") -> None:
        """Delete an award"""
        parts.delete(self.user, get_object_or_404(self.challenge.awards, pk=id), reason)


urlpatterns = [
    path(CHALLENGE + "pages/", Pages.as_view(), name="pages"),
    path(CHALLENGE + "pages/<slug:page>/", OnePage.as_view(), name="page"),
    path(CHALLENGE + "images/", Images.as_view(), name="images"),
    path(CHALLENGE + "images/<int:id>/", OneImage.as_view(), name="image"),
    path(CHALLENGE + "awards/", Awards.as_view(), name="awards"),
    path(CHALLENGE + "awards/<int:id>/", OneAward.as_view(), name="award"),
]
