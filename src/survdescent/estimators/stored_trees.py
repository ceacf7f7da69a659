"""Recovers from LightGBM's trees the medians that saved models of format 2 do not store."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np


class Split(NamedTuple):
    """`left_fraction` of the node's training rows had a bin index under `threshold` in `input_index`."""

    input_index: int
    depth: int
    threshold: float
    left_fraction: float
    handles_missing: bool


def iterate_splits(node: dict[str, Any], depth: int = 0) -> Iterator[Split]:
    """`node` is a `tree_structure` of `Booster.dump_model`."""
    if "split_feature" not in node:
        return
    children = [node["left_child"], node["right_child"]]
    left_count, right_count = (child.get("internal_count", child.get("leaf_count")) for child in children)
    left_fraction = left_count / max(left_count + right_count, 1)
    yield Split(node["split_feature"], depth, node["threshold"], left_fraction, node["missing_type"] == "NaN")
    for child in children:
        yield from iterate_splits(child, depth + 1)


def estimate_median_bin(splits: Iterable[Split], bin_count: int) -> float:
    """From one input's splits. NaN if it had missing values in training, which the trees then handle."""
    splits = list(splits)
    if not splits or any(split.handles_missing for split in splits):
        return np.nan
    # The shallowest splits see the least selected rows, so each is a point on the input's distribution.
    min_depth = min(split.depth for split in splits)
    points = sorted(
        (np.floor(split.threshold), split.left_fraction) for split in splits if split.depth == min_depth
    )
    last_bins, fractions = np.transpose([(-1, 0), *points, (bin_count - 1, 1)])
    return float(np.ceil(np.interp(0.5, np.sort(fractions), last_bins)))
