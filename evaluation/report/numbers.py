"""Numbers as people read them. Files for machines keep every digit."""

from collections.abc import Iterable

FIGURES = 4
MISSING = "–"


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
    if -3 <= power < 6:
        return f"{value:.{max(figures - 1 - power, 0)}f}"
    return f"{mantissa}e{power}"


def figures_to_tell_apart(values: Iterable[float | None], most: int = 10) -> int:
    """The figures that a column needs, so that values that differ never look equal."""
    distinct = {value for value in values if value is not None}
    for figures in range(FIGURES, most):
        if len({significant(value, figures) for value in distinct}) == len(distinct):
            return figures
    return most


def mean_sd(mean: float | None, sd: float | None, figures: int = FIGURES) -> str:
    """Both to the same last place, which the larger of the two sets.

    >>> mean_sd(97.804, 1.0412), mean_sd(-0.04, 1.57, 3), mean_sd(6.37e-6, 8.1e-7, 3)
    ('97.80 ± 1.04', '-0.04 ± 1.57', '(6.37 ± 0.81)e-6')
    """
    if mean is None or sd is None or mean == sd == 0:
        return significant(mean, figures)
    power = _scientific(max(abs(mean), sd), figures)[1]
    if -3 <= power < 6:
        places = max(figures - 1 - power, 0)
        return f"{mean:z.{places}f} ± {sd:.{places}f}"
    return f"({mean / 10.0**power:z.{figures - 1}f} ± {sd / 10.0**power:.{figures - 1}f})e{power}"


def _scientific(value: float, figures: int) -> tuple[str, int]:
    mantissa, power = f"{value:.{figures - 1}e}".split("e")
    return mantissa, int(power)
