"""The colors of contours, as (name, CSS color). Raters take theirs in the order of their sorted names."""

METHOD_COLOR = ("yellow", "#ffe600")
RATER_COLORS = [
    ("magenta", "#ff4fd8"),
    ("green", "#3ddc64"),
    ("white", "#ffffff"),
    ("cyan", "#35d0ff"),
    ("orange", "#ff8c1a"),
    ("violet", "#a98bff"),
]


def rater_color(index: int) -> tuple[str, str]:
    return RATER_COLORS[index % len(RATER_COLORS)]
