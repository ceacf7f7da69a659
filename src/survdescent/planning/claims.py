"""The inputs of `snakemake claims`."""

from typing import Any

from survdescent.config.settings import BUNDLE, Settings
from survdescent.core.errors import InputError
from survdescent.core.store import RESULTS
from survdescent.planning.protocol import read_published, shipped_settings


def published_numbers() -> dict[str, Any]:
    labels = {name: dataset.label for name, dataset in shipped_settings().datasets.items()}
    return {**read_published("double_descent"), "labels": labels}


def get_evidence_paths(settings: Settings) -> dict[str, str]:
    """By study: its new evidence if it is in `run`, and otherwise the recorded file in resources/evidence."""
    shipped = shipped_settings()
    paths = {path.stem: str(path) for path in sorted(BUNDLE.glob("resources/evidence/*.csv"))}
    for name in settings.run:
        if any(name in section["studies"] for section in read_published("claims")):
            study = settings.studies[name]
            datasets = study.dataset_names()
            if study != shipped.studies[name] or any(
                settings.datasets[d] != shipped.datasets[d] for d in datasets
            ):
                raise InputError(
                    f"The claims are about the shipped study {name}, but your settings change it."
                )
            paths[name] = f"{RESULTS}/{name}/evidence.csv"
    return paths
