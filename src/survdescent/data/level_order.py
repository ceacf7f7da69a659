"""The order in which people list a category's levels."""

import re
from collections.abc import Sequence

_SCALES = (
    ("none", "absent", "mild", "moderate", "severe"),
    ("very low", "low", "normal", "medium", "mid", "intermediate", "moderate", "high", "very high"),
    ("very poor", "poor", "fair", "good", "very good", "excellent"),
    ("well", "moderate", "moderately", "poor", "poorly", "undifferentiated"),
    ("small", "medium", "large"),
    ("never", "ex", "former", "past", "current"),
    ("underweight", "normal", "overweight", "obese"),
    ("early", "late"),
    ("pre", "peri", "post"),
)
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_STAGE = re.compile(rf"\b({'|'.join(reversed(_ROMAN))})(?=[a-d]?\d?\b)")
_NUMBER = re.compile(r"((?:^-)?\d+(?:\.\d+)?)")
_BELOW = re.compile(r"(?:[<≤]=?|\bunder|\bbelow|\bless than)\s*(?=\d)")
_ABOVE = re.compile(r"(?:[>≥]=?|\bover|\babove|\bmore than)\s*(?=\d)")


def natural_order(labels: Sequence[str]) -> list[int]:
    """The indices of `labels`, with numbers by size, ranges and stages rising, and known scales in order.

    >>> labels = [">50", "<=20", "20-50"]
    >>> [labels[index] for index in natural_order(labels)]
    ['<=20', '20-50', '>50']
    """
    folded = [label.casefold().strip() for label in labels]
    for scale in _SCALES:
        if set(folded) <= set(scale):
            return sorted(range(len(labels)), key=lambda index: scale.index(folded[index]))
    # One such word, such as the "x" of "x-ray", is more likely to be no numeral.
    if sum(bool(_STAGE.search(label)) for label in folded) > 1:
        folded = [_STAGE.sub(lambda found: str(_ROMAN.index(found[1]) + 1), label) for label in folded]
    return sorted(range(len(labels)), key=lambda index: _place(folded[index]))


def _place(label: str) -> list[tuple[str, float, int]]:
    """Each run of text with the number after it. A bound goes just before or after its number."""
    side = -1 if _BELOW.search(label) else 1 if _ABOVE.search(label) else 0
    parts = _NUMBER.split(_ABOVE.sub("", _BELOW.sub("", label)).lstrip("(["))
    numbers = [*map(float, parts[1::2]), float("-inf")]
    return [(text, number, side) for text, number in zip(parts[::2], numbers, strict=True)]
