"""Every claim beside our result. A run that lacks a claim's widths or settings never judges it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from math import prod
from typing import Any

import pandas as pd

from survdescent.analysis.claims.kinds import FAILS, KINDS, Claim, Ruling, under_each
from survdescent.analysis.claims.seed_values import Evidence, Found, NotRun
from survdescent.analysis.paired import holm
from survdescent.analysis.verdict import ALPHA
from survdescent.core.registry import BASELINES, CORE_METRICS, METRICS

NOT_JUDGED, NOT_RUN = "not judged: the run falls short", "not run"
_SETTINGS = ("dataset", "model", "depth", "width", "weight_decay")


def claims_table(sections: list[dict[str, Any]], numbers: dict[str, Any], evidence: Evidence) -> pd.DataFrame:
    """`sections` are claims.yaml's. `numbers` holds the double-descent paper's tables and `labels`."""
    rows = []
    for section in sections:
        for claim in _claims_of(section, numbers):
            said = {
                "section": section["title"],
                "claim": claim["says"],
                "speaks_of": _scope(claim),
                "published": claim.get("published", ""),
            }
            rows.append(said | asdict(_ruling(claim, evidence)))
    table = pd.DataFrame(rows)
    for _, p_values in table.dropna(subset="p_value").groupby("section")["p_value"]:
        table.loc[p_values.index[holm(p_values.to_numpy(float)) < ALPHA], "verdict"] = FAILS
    return table.drop(columns="p_value")


def _claims_of(section: dict[str, Any], numbers: dict[str, Any]) -> Iterator[Claim]:
    """A claim's `family` is the section's other curves of its metric and widths."""
    listed = section["claims"]
    if isinstance(listed, str):
        listed = {"values": _values, "tests": _tests}[listed](numbers)
    shared = {"studies": section["studies"], "widths": [], "pooled": section.get("pooled", {})}
    shared["open_choice"] = section.get("open_choice")
    claims = [shared | one | {"of": section["of"] | one["of"]} for one in listed]
    for claim in claims:
        alike = (one for one in claims if one["widths"] == claim["widths"] and one is not claim)
        yield claim | {"family": [one["of"] for one in alike if one["of"]["metric"] == claim["of"]["metric"]]}


def _scope(claim: Claim) -> str:
    """Such as "widths 2–512, median of 24 settings"."""
    named = {side["width"] for side in (claim["of"], claim.get("against", {})) if "width" in side}
    words = []
    if claim["widths"]:
        words.append(f"widths {min(claim['widths'])}–{max(claim['widths'])}")
    elif named:
        words.append(" and ".join(f"width {width}" for width in sorted(named)))
    if claim["pooled"]:
        words.append(f"median of {prod(map(len, claim['pooled'].values()))} settings")
    return ", ".join(words)


def _ruling(claim: Claim, evidence: Evidence) -> Ruling:
    """Where no run covers the claim, the nearest one's numbers are shown without a verdict."""
    with suppress(NotRun):
        if (choice := claim["open_choice"]) is None:
            return _read(claim, evidence, {})
        rulings = {name: _read(claim, evidence, option) for name, option in choice["options"].items()}
        return under_each(choice["name"], rulings)
    try:
        nearest = _read(claim, evidence, {}, must_cover=False)
    except NotRun:
        return Ruling("", "", NOT_RUN)
    return Ruling(nearest.ours, nearest.protocol, NOT_JUDGED)


def _read(claim: Claim, evidence: Evidence, option: Mapping[str, Any], must_cover: bool = True) -> Ruling:
    def find(changes: Mapping[str, Any]) -> Found:
        settings = {**claim["of"], **changes, **option}
        found = evidence.find(claim["studies"], settings, claim["widths"], claim["pooled"])
        if must_cover and not found.covers:
            raise NotRun
        return found

    return KINDS[claim["kind"]](claim, find)


def _values(numbers: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A network's published IBS is set beside the correct one, and beside the recipe that produced it."""
    for entry in (*numbers["baselines"], *numbers["networks"]):
        network = "model" not in entry
        if network and "width" not in entry:
            continue  # a plateau over widths, which claims.yaml lists
        for metric in (name for name in CORE_METRICS if name in entry):
            published = dict(zip(("mean", "sd"), entry[metric], strict=False))
            variants = {"final": ""}
            if network and metric == "ibs":
                variants["mismatched_baseline"] = " by the mismatched baseline"
            for variant, note in variants.items():
                yield published | {
                    "kind": "value",
                    "says": f"{_named(entry, numbers)}: {METRICS[metric].label}{note}",
                    "published": " ± ".join(f"{number:.3f}" for number in published.values()),
                    "of": _settings(entry) | {"metric": metric, "variant": variant},
                    "seeds": numbers["seeds"],
                }


def _tests(numbers: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for test in numbers["tests"]:
        yield test | {
            "kind": "test",
            "says": f"C of {_named(test, numbers)}, against {_named(test['against'], numbers)}",
            "published": f"t = {test['t']}, {'' if test['significant'] else 'not '}significant",
            "of": _settings(test) | {"metric": "harrell_c"},
            "seeds": numbers["seeds"],
        }


def _settings(entry: Mapping[str, Any]) -> dict[str, Any]:
    return {key: entry[key] for key in _SETTINGS if key in entry}


def _named(entry: Mapping[str, Any], numbers: dict[str, Any]) -> str:
    words = {"dataset": numbers["labels"].get, "model": lambda name: BASELINES[name].label}
    return ", ".join(
        words[key](value) if key in words else f"{key.replace('_', ' ')} {value:g}"
        for key, value in _settings(entry).items()
    )
