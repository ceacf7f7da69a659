"""The table from the keys in stored paths to their settings. It reads no result and writes nothing."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from survdescent.config.settings import Settings
from survdescent.core.errors import InputError
from survdescent.core.plugins import is_plugin, model_class
from survdescent.core.registry import FIGURES
from survdescent.planning.audit_design import audit_study
from survdescent.planning.audit_plan import AuditPlan
from survdescent.planning.datasets import DatasetSpec, load_dataset_spec
from survdescent.planning.protocol import departures, published
from survdescent.planning.study_plan import StudyPlan
from survdescent.planning.user_code import UserCode, find_user_code

# Prefixed to a study's name: the same fits, scored with the details that every registered figure needs.
DETAILED_PREFIX = "_detailed-"


class Plan:
    """Plans the studies in `settings.run` at once, and any other when it is first requested.

    Users' cohort files and plug-ins are searched in `directories`.
    """

    def __init__(self, settings: Settings, directories: Sequence[Path] = (Path(),)) -> None:
        self.settings = settings
        self.directories = directories
        self.datasets: dict[str, DatasetSpec] = {}
        self.user_code: dict[str, UserCode] = {}
        self.studies: dict[str, StudyPlan | AuditPlan] = {}
        self._table: dict[tuple[str, str], Any] = {}
        for name in settings.run:
            self.get_study(name)

    def get_study(self, name: str) -> StudyPlan | AuditPlan:
        if name not in self.studies:
            self.studies[name] = self._plan_study(name)
        return self.studies[name]

    def look_up(self, dataset: str, key: str) -> Any:
        """The DatasetSpec, fit, Evaluation or AuditStep with this `key`.

        A cluster job knows only its own wildcards, so studies outside `run` are searched too.
        """
        for name, study in self.settings.studies.items() if (dataset, key) not in self._table else ():
            if (dataset, key) not in self._table and dataset in study.dataset_names():
                with suppress(InputError):  # A study that cannot be planned has no stored files.
                    self.get_study(name)
                    self.get_study(name if study.audit else DETAILED_PREFIX + name)
        if (dataset, key) not in self._table:
            raise InputError(
                f"No study has a file of {dataset} with the key {key}. If this is a cluster job, "
                "the settings or the code changed while it was queued: start the workflow again."
            )
        return self._table[dataset, key]

    def _plan_study(self, name: str) -> StudyPlan | AuditPlan:
        study = self.settings.studies[name.removeprefix(DETAILED_PREFIX)]
        if name.startswith(DETAILED_PREFIX):
            study = study.model_copy(update={"figures": list(FIGURES)})
        datasets = {dataset: self._load_dataset(dataset) for dataset in study.dataset_names()}
        user_code = {}
        for grid in study.resolved_grids():
            for model in filter(is_plugin, grid.models):
                user_code[model] = self._load_plugin(model, [datasets[dataset] for dataset in grid.datasets])
        if study.audit:
            study = audit_study(study, datasets[study.datasets[0]])
        full_study = self.settings.studies[study.full_protocol] if study.full_protocol else study
        provenance = {
            "study": name,
            "settings": study.model_dump(mode="json", exclude={"grids"})
            | {"grids": [grid.model_dump(mode="json", exclude_unset=True) for grid in study.grids]},
            "departures": departures(study, full_study),
            "published": published(study, self.settings.datasets),
            "datasets": {
                spec.name: spec.settings.model_dump(mode="json")
                | {"checksum": spec.checksum, "simulated": spec.is_simulated}
                for spec in datasets.values()
            },
        }
        if study.audit:
            audit = AuditPlan(study, datasets[study.datasets[0]], user_code, provenance)
            self._table |= {
                (step.dataset.name, step.key): step for step in (audit.folds, audit.widths, audit.model)
            }
            return audit
        plan = StudyPlan(study, datasets, user_code, provenance)
        self._table |= {(fit.dataset.name, fit.key): fit for fit, _ in plan.fit_blocks}
        self._table |= {(e.dataset.name, e.key): e for e, _ in plan.score_blocks}
        return plan

    def _load_dataset(self, name: str) -> DatasetSpec:
        if name not in self.datasets:
            spec = load_dataset_spec(name, self.settings.datasets[name], self.directories)
            self._table |= {(name, key): spec for key in (spec.key, spec.report_key, spec.split_key)}
            self.datasets[name] = spec
        return self.datasets[name]

    def _load_plugin(self, model: str, datasets: list[DatasetSpec]) -> UserCode:
        if model not in self.user_code:
            self.user_code[model] = find_user_code(model, self.directories)
        for dataset in datasets:
            outcomes = dataset.load_example_outcomes()
            if outcomes is not None and (reason := model_class(model).unsuited(outcomes)):
                raise InputError(f"datasets.{dataset.name}: {reason}")
        return self.user_code[model]
