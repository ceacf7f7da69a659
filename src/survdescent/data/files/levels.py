"""A column as categories: which spellings are one level, and in what order levels come."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from survdescent.core.outcomes import Array
from survdescent.data.files.missing import MISSING
from survdescent.data.files.numbers import CODE, TRUTH_VALUES, clean
from survdescent.data.files.table import Table
from survdescent.data.level_order import natural_order

MAX_LEVELS = 200

_ALLELES = re.compile(r"(?:([a-z])[/|]?\1)+")
_COMMON_WORDS = {"m", "f", "w", "y", "n", "no", "yes", "i", "ii", "iii", "iv", "pos", "neg", "low", "men"}


def level_key(text: str) -> str:
    """What spellings of one level share: `Male` and ` male.`; `2` and `2.0`; `TRUE` and `1`."""
    cleaned = clean(text)
    if CODE.fullmatch(cleaned):
        return f"{Decimal(cleaned.replace(',', '.')).normalize() + 0:f}"  # adding 0 unsigns -0
    return TRUTH_VALUES.get(cleaned, cleaned.removesuffix("."))


@dataclass(frozen=True)
class Levels:
    """`codes` is `[rows]` of indices into `labels`, -1 where missing."""

    labels: tuple[str, ...]
    codes: Array

    @property
    def counts(self) -> Array:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.labels))


def read_spellings(table: Table, name: str) -> Levels:
    """Every different cell as a level of its own, the empty one too, in order of first appearance."""
    encoded = table.cells(name).dictionary_encode()
    return Levels(tuple(encoded.dictionary.to_pylist()), encoded.indices.to_numpy())


def read_levels(table: Table, name: str, missing: frozenset[str] = MISSING) -> Levels:
    """Statuses or groups, whose case never matters. Numbers come first, by size, then words."""
    spellings = read_spellings(table, name)
    label_of: dict[str, str] = {}
    for key, counted in _by_key(spellings, missing).items():
        label_of |= dict.fromkeys(counted, _label(key, counted))

    def place(label: str) -> tuple[float, str]:
        key = level_key(label)
        return float(key) if CODE.fullmatch(key) else np.inf, key

    return _relabelled(spellings, label_of, sorted(set(label_of.values()), key=place))


def read_categories(table: Table, name: str) -> Levels:
    """A feature's levels, in the order that the file declares, or else in natural order."""
    spellings, declared = read_spellings(table, name), table.value_labels.get(table.find(name))
    if len(spellings.labels) > 5 * MAX_LEVELS:  # no feature, however its spellings are joined
        labels = [label for label in spellings.labels if label]
        return _relabelled(spellings, dict(zip(labels, labels, strict=True)), labels)
    if declared:
        named = {cell: declared.get(cell, cell) for cell in spellings.labels}
        places = {label: place for place, label in enumerate(declared.values())}
        label_of = {cell: label for cell, label in named.items() if level_key(label) not in MISSING}
        labels = sorted(set(label_of.values()), key=lambda label: (places.get(label, np.inf), label))
        return _relabelled(spellings, label_of, labels)
    groups, label_of = _by_key(spellings, MISSING), {}
    # Where codes have decimals, as diagnoses do, 250.1 and 250.10 are two codes.
    zeros_matter = any("." in key and CODE.fullmatch(key) for key in groups)
    for key, counted in groups.items():
        if zeros_matter and CODE.fullmatch(key):
            label_of |= {spelling: spelling.replace(",", ".") for spelling in counted}
        elif _case_matters(key, counted):
            label_of |= {spelling: spelling for spelling in counted}
        else:
            label_of |= dict.fromkeys(counted, _label(key, counted))
    labels = sorted(set(label_of.values()))
    return _relabelled(spellings, label_of, [labels[index] for index in natural_order(labels)])


def _by_key(spellings: Levels, missing: frozenset[str]) -> dict[str, Counter[str]]:
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for spelling, count in zip(spellings.labels, spellings.counts.tolist(), strict=True):
        if (key := level_key(spelling)) not in missing:
            groups[key][spelling] = count
    return groups


def _label(key: str, counted: Counter[str]) -> str:
    """A number in its plainest form, or a word in its commonest spelling."""
    commonest = min(counted, key=lambda spelling: (-counted[spelling], spelling))
    return key if CODE.fullmatch(clean(commonest)) else unicodedata.normalize("NFC", commonest)


def _case_matters(key: str, counted: Counter[str]) -> bool:
    """Whether these are alleles such as `AA` and `Aa`, or short codes too common in each case to be slips."""
    if len(counted) < 2 or key in _COMMON_WORDS or len({spelling.lower() for spelling in counted}) > 1:
        return False
    if _ALLELES.fullmatch(key):
        mixed = sum(count for text, count in counted.items() if not text.islower() and not text.isupper())
        if mixed > 1:
            return True
    return len(key) <= 3 and counted.most_common(2)[1][1] >= max(5, counted.total() / 4)


def _relabelled(spellings: Levels, label_of: dict[str, str], labels: list[str]) -> Levels:
    positions = {label: position for position, label in enumerate(labels)}
    recoded = [positions[label_of[cell]] if cell in label_of else -1 for cell in spellings.labels]
    return Levels(tuple(labels), np.array(recoded, dtype=np.int64)[spellings.codes])


def zeros_tell_codes_apart(table: Table, name: str) -> bool:
    """Whether a column of numbers is one of codes, in which both `250.1` and `250.10` are common.

    Measurements that two sources rounded differently have both spellings of nearly every value.
    """
    opening = table.cells(name)[:2000].unique()
    if len(opening) > MAX_LEVELS or not any(re.search(r"[.,]\d+0$", cell) for cell in opening.to_pylist()):
        return False
    groups = [*_by_key(read_spellings(table, name), MISSING).items()]
    common = [(key, counted) for key, counted in groups if counted.total() >= 10 and "." in key]
    twice = [
        counted.most_common(2)[1][1] >= max(3, counted.total() / 10)
        for _, counted in common
        if len(counted) > 1
    ]
    once = sum(len(counted) == 1 and len(key.partition(".")[2]) == 1 for key, counted in common)
    return any(twice) and (once > 0 or len(groups) <= 3)


def match_levels(table: Table, name: str, stored: Sequence[str]) -> Levels:
    """A column in the levels that a model was fitted on. Levels that it has not seen follow those."""
    spellings, declared = read_spellings(table, name), table.value_labels.get(table.find(name), {})
    labels = list(stored)
    exact = {label: position for position, label in enumerate(labels)}
    keys = Counter(map(level_key, labels))
    loose = {key: exact[label] for label in labels if keys[key := level_key(label)] == 1}
    unseen: dict[str, int] = {}
    recoded = []
    for cell in spellings.labels:
        label = declared.get(cell, cell)
        key = level_key(label)
        found = (exact.get(label), exact.get(label.replace(",", ".")), loose.get(key), exact.get(cell))
        position = next((position for position in found if position is not None), None)
        if position is None and key not in MISSING:
            if key not in unseen:
                unseen[key] = len(labels)
                labels.append(label if key in keys else _label(key, Counter([label])))
            position = unseen[key]
        recoded.append(-1 if position is None else position)
    return Levels(tuple(labels), np.array(recoded, dtype=np.int64)[spellings.codes])
