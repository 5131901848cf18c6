"""Times as organizers enter them: on the clock of the challenge's zone."""

from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.utils import timezone

from ...editing.validation import YEARS


def on_the_clock(instant: datetime, zone: ZoneInfo) -> str:
    """The way a datetime-local input holds it."""
    local = instant.astimezone(zone).replace(tzinfo=None)
    return local.isoformat(timespec="seconds" if local.second else "minutes")


class TimeWidget(forms.TextInput):
    input_type = "datetime-local"
    template_name = "organizing/_time.html"


class ZonedTimeField(forms.Field):
    widget = TimeWidget

    def __init__(self, zone: str, initial: datetime | None = None, **options: Any) -> None:
        self.zone = ZoneInfo(zone)
        self.saved = initial
        super().__init__(required=False, initial=initial and on_the_clock(initial, self.zone), **options)

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        now = on_the_clock(timezone.now().replace(second=0), self.zone)
        step = 1 if self.saved and self.saved.second else 60
        return {"zone": self.zone.key, "now": now, "step": step}

    def to_python(self, value: Any) -> datetime | None:
        if not value:
            return None
        if value == self.initial:  # a bundle may have set a time that cannot be typed
            return self.saved
        try:
            clock = datetime.fromisoformat(value)
        except ValueError:
            clock = None
        if clock is None or ":" not in value or clock.tzinfo or clock.year not in YEARS:
            raise forms.ValidationError("Give a date and a time of day, as in 2030-05-31 23:59.")
        first, second = (clock.replace(tzinfo=self.zone, fold=fold).astimezone(UTC) for fold in (0, 1))
        if first != second:
            how = (
                "comes twice, as the clocks go back"
                if first < second
                else "is skipped, as the clocks go forward"
            )
            raise forms.ValidationError(
                f"In {self.zone.key}, {clock:%H:%M} on that day {how}. Choose another time."
            )
        return first
