"""Units of length, as headers and tables spell them."""

import unicodedata

_SPELLINGS = {
    1000.0: ("m", "meter", "metre"),
    10.0: ("cm", "centimeter", "centimetre"),
    1.0: ("mm", "millimeter", "millimetre"),
    1e-3: ("um", "μm", "micron", "micrometer", "micrometre"),
    1e-6: ("nm", "nanometer", "nanometre"),
}


def _with_plurals() -> dict[str, float]:
    units = {}
    for millimeters, names in _SPELLINGS.items():
        for name in names:
            units[name] = millimeters
            if len(name) > 2:  # "ms" is no length
                units[f"{name}s"] = millimeters
    return units


MM_PER_UNIT = _with_plurals()


def in_mm(unit: str) -> float | None:
    """How long one such unit is; None if it is not known. Both of Unicode's µ count."""
    return MM_PER_UNIT.get(unicodedata.normalize("NFKC", unit).casefold().strip())
