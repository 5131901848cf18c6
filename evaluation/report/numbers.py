"""Numbers as people read them. Files for machines keep every digit."""

from collections.abc import Iterable, Sequence

FIGURES = 4
MISSING = "–"
PLAIN = range(-3, 6)  # the powers of ten that are written without an exponent


def significant(value: float | None, figures: int = FIGURES) -> str:
    """
    >>> [significant(value) for value in (97.8, 0.05, 6.37e-6, 12345.6, 0, None)]
    ['97.80', '0.05000', '6.370e-6', '12346', '0', '–']
    """
    if value is None:
        return MISSING
    if value == 0:
        return "0"
    mantissa, power = _scientific(value, figures)
    if power in PLAIN:
        return f"{value:.{max(figures - 1 - power, 0)}f}"
    return f"{mantissa}e{power}"


def figures_to_tell_apart(values: Iterable[float | None], most: int = 10) -> int:
    """The figures that a column needs, so that values that differ never look equal."""
    distinct = {value for value in values if value is not None}
    for figures in range(FIGURES, most):
        if len({significant(value, figures) for value in distinct}) == len(distinct):
            return figures
    return most


def column(values: Sequence[float | None], figures: int | None = None) -> list[str]:
    """Scores in one notation, by default with the figures that tell them apart.

    >>> column([6.95e-4, 1.39e-3]), column([97.801, 97.802, 9.5])
    (['6.950e-4', '1.390e-3'], ['97.801', '97.802', '9.500'])
    """
    figures = figures or figures_to_tell_apart(values)
    powers = [_scientific(value, figures)[1] for value in values if value]
    if not all(power in PLAIN for power in powers):
        return ["{}e{}".format(*_scientific(v, figures)) if v else significant(v) for v in values]
    # The same places throughout, so that the points line up, unless a small value would lose its figures.
    texts = [significant(value, figures) for value in values]
    places = max(figures - 1 - max(powers, default=0), 0)
    even = [MISSING if value is None else f"{value:z.{places}f}" for value in values]
    tells_apart = len(set(even)) == len(set(texts))
    keeps_figures = places + min(powers, default=0) >= 2
    return even if tells_apart and keeps_figures else texts


def mean_sd(mean: float | None, sd: float | None) -> str:
    """
    >>> mean_sd(97.804, 1.0412), mean_sd(-0.04, 1.57), mean_sd(6.37e-6, 8.1e-7)
    ('97.80 ± 1.04', '-0.04 ± 1.57', '(6.37 ± 0.81)e-6')
    """
    return mean_sd_column([(mean, sd)])[0]


def mean_sd_column(pairs: Sequence[tuple[float | None, float | None]]) -> list[str]:
    """Means and SDs to the same places: two, or as many as give the smallest pair two figures."""
    sizes = [max(abs(mean or 0), sd or 0) for mean, sd in pairs]
    powers = [_scientific(size, 3)[1] for size in sizes]
    plain = all(power in PLAIN for power in powers)
    places = max(2, 1 - min(powers, default=0)) if plain else 2
    texts = []
    for (mean, sd), power in zip(pairs, powers, strict=True):
        scale = 1 if plain else 10.0**power
        text = " ± ".join(f"{value / scale:z.{places}f}" for value in (mean, sd) if value is not None)
        if scale != 1:
            text = f"{text}e{power}" if sd is None else f"({text})e{power}"
        texts.append(text or MISSING)
    return texts


def span(lower: float | None, upper: float | None) -> str:
    """To two places, unless the numbers are too small for that.

    >>> span(-3.871, 3.78), span(-0.00123, 0.0045)
    ('-3.87 to 3.78', '-0.00123 to 0.00450')
    """
    if lower is None or upper is None:
        return MISSING
    if 0 < max(abs(lower), abs(upper)) < 0.1:
        return f"{significant(lower, 3)} to {significant(upper, 3)}"
    return f"{lower:z.2f} to {upper:z.2f}"


def _scientific(value: float, figures: int) -> tuple[str, int]:
    mantissa, power = f"{value:.{figures - 1}e}".split("e")
    return mantissa, int(power)
