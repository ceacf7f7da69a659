rule audit_folds:
    """Fit the audited estimator and its comparators in some splits, and score them on the test rows."""
    input:
        cohort=get_audit_cohort,
    output:
        "results/_store/audited/{dataset}-{key}/seeds-{seeds}.npz",
    log:
        "logs/audit_folds/{dataset}-{key}/seeds-{seeds}.log",
    priority: get_priority
    conda:
        CPU_ENV
    resources:
        mem_mb=get_memory,
        runtime=get_runtime,
    params:
        job=python_job(
            "audit_folds", design=lambda wildcards: asdict(look_up(wildcards).design), splits=get_seeds
        ),
    shell:
        RUN_JOB


rule audit_widths:
    """Train a network of each width in some splits, and score it on the test rows."""
    input:
        cohort=get_audit_cohort,
    output:
        "results/_store/swept/{dataset}-{key}/seeds-{seeds}.npz",
    log:
        "logs/audit_widths/{dataset}-{key}/seeds-{seeds}.log",
    priority: get_priority
    conda:
        CPU_ENV
    resources:
        mem_mb=get_memory,
        runtime=get_runtime,
    params:
        job=python_job(
            "audit_widths",
            design=lambda wildcards: asdict(look_up(wildcards).design),
            recipes=lambda wildcards: map(asdict, look_up(wildcards).recipes),
            splits=get_seeds,
        ),
    shell:
        RUN_JOB


rule audit_model:
    """Fit the audited estimator on all rows, and describe it."""
    input:
        cohort=get_audit_cohort,
    output:
        "results/_store/fitted/{dataset}-{key}.npz",
    log:
        "logs/audit_model/{dataset}-{key}.log",
    priority: get_priority
    conda:
        CPU_ENV
    resources:
        mem_mb=get_memory,
        runtime=get_runtime,
    params:
        job=python_job("audit_model", design=lambda wildcards: asdict(look_up(wildcards).design)),
    shell:
        RUN_JOB


# Without `update`, Snakemake would delete a file that a user had edited. Local, since the outputs of a
# cluster job that vanished would then look finished.
rule audit_report:
    """Write an audit's model, metrics, figures, tables and report."""
    input:
        get_stamp,
        cohort=lambda wildcards: get_study(wildcards).dataset.get_cohort_path(range(1), for_report=True),
        folds=lambda wildcards: list(get_study(wildcards).fold_blocks),
        widths=lambda wildcards: list(get_study(wildcards).width_blocks),
        model=lambda wildcards: get_study(wildcards).model_path,
    output:
        page=report(
            update("results/{study}/report.html"),
            caption="../report/page.rst",
            category="{study}",
            labels={"item": "report"},
        ),
        metrics=update("results/{study}/metrics.csv"),
        provenance=update("results/{study}/provenance.json"),
        answer=update("results/{study}/answer.json"),
        model=update("results/{study}/model/model.json"),
        model_arrays=update("results/{study}/model/arrays.safetensors"),
    log:
        "logs/audit_report/{study}.log",
    wildcard_constraints:
        study=match_any(AUDITS),
    localrule: True
    conda:
        CPU_ENV
    params:
        job=python_job(
            "audit_report",
            design=lambda wildcards: asdict(get_study(wildcards).design),
            provenance=lambda wildcards: get_study(wildcards).provenance,
        ),
    shell:
        RUN_JOB
