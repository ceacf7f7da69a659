from survdescent.planning.claims import get_evidence_paths, published_numbers
from survdescent.planning.protocol import read_published


rule claims:
    """The papers' claims beside our results."""
    input:
        multiext("results/_claims/claims", ".md", ".csv"),


rule evidence:
    """Keep the per-seed values of a study that the claims need."""
    input:
        get_stamp,
        metrics="results/{study}/metrics.csv",
    output:
        "results/{study}/evidence.csv",
    log:
        "logs/evidence/{study}.log",
    localrule: True
    conda:
        CPU_ENV
    params:
        job=python_job("evidence"),
        code=lambda wildcards: hash_report_code("evidence"),
    shell:
        RUN_JOB


rule judge_claims:
    """Judge each claim on the studies in `run`, and on the recorded evidence of the others."""
    input:
        evidence=exit_on_input_error()(lambda wildcards: list(get_evidence_paths(settings).values())),
    output:
        multiext("results/_claims/claims", ".md", ".csv"),
    log:
        "logs/judge_claims/claims.log",
    localrule: True
    conda:
        CPU_ENV
    params:
        job=python_job(
            "judge_claims",
            studies=lambda wildcards: list(get_evidence_paths(settings)),
            sections=lambda wildcards: read_published("claims"),
            numbers=lambda wildcards: published_numbers(),
        ),
        code=lambda wildcards: hash_report_code("judge_claims"),
        settings=lambda wildcards: compute_hash(
            get_evidence_paths(settings), read_published("claims"), published_numbers()
        ),
    shell:
        RUN_JOB
