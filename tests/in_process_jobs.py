"""Runs a study's jobs in this process, for tests of their results. tests/workflow runs the real rules."""

import json
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from survdescent.planning.cells import NetworkFit


def run_job(job, output, /, **arguments):
    """Like a rule, passes `arguments` through JSON, and skips a stored output that exists."""
    if not (output.startswith("results/_store") and Path(output).exists()):
        arguments = json.loads(json.dumps(arguments, default=list))
        import_module(f"survdescent.jobs.{job}").run(Path(output), **arguments)
    return output


def make_cohort(dataset, seeds, for_report=False):
    path = dataset.get_cohort_path(seeds, for_report)
    arguments = dataset.get_reader_arguments(dataset.report_key if for_report else dataset.key)
    if dataset.is_simulated:
        simulation = {"simulator": dataset.settings.simulator, "arguments": arguments, "seeds": seeds}
        return run_job("simulate", path, **simulation)
    source = {"reader": dataset.reader, "file": dataset.file, "checksum": dataset.checksum}
    return run_job("read_cohort", path, arguments=arguments, **source)


def make_split(dataset, seeds):
    seeds = dataset.get_file_seeds(seeds)
    arguments = {"cohorts": make_cohort(dataset, seeds), "fractions": dataset.settings.fractions}
    return run_job("split", dataset.get_split_path(seeds), seeds=seeds, **arguments)


def make_fit(fit, seeds):
    shared = {"samples": make_split(fit.dataset, seeds), "seeds": seeds}
    if isinstance(fit, NetworkFit):
        training = {"recipes": fit.trained_recipes, "device": "cpu", "checkpoint_seconds": 60}
        return run_job("train", fit.get_path(seeds), **training, **shared)
    return run_job("fit_baseline", fit.get_path(seeds), baseline=fit.baseline, **shared)


def make_metrics(study):
    for evaluation, seeds in study.score_blocks:
        run_job(
            "evaluate",
            evaluation.get_path(seeds),
            fits=[make_fit(fit, seeds) for fit in evaluation.fits],
            samples=evaluation.dataset.get_split_path(seeds),
            cells=[fit.cells for fit in evaluation.fits],
            seeds=seeds,
            dataset=evaluation.dataset.name,
            scoring=evaluation.scoring,
        )
    path = f"{study.directory}/metrics.csv"
    return run_job("aggregate", path, scores=study.score_paths, provenance=study.provenance)


def make_audit_report(audit):
    cohort = make_cohort(audit.dataset, range(1))
    for path, splits in audit.fold_blocks.items():
        run_job("audit_folds", path, cohort=cohort, design=asdict(audit.folds.design), splits=splits)
    for path, splits in audit.width_blocks.items():
        sweep = {"design": asdict(audit.widths.design), "recipes": map(asdict, audit.widths.recipes)}
        run_job("audit_widths", path, cohort=cohort, splits=splits, **sweep)
    run_job(
        "audit_report",
        f"{audit.directory}/report.html",
        cohort=make_cohort(audit.dataset, range(1), for_report=True),
        folds=list(audit.fold_blocks),
        widths=list(audit.width_blocks),
        model=run_job("audit_model", audit.model_path, cohort=cohort, design=asdict(audit.model.design)),
        design=asdict(audit.design),
        provenance=audit.provenance,
    )
