# Outputs are named one by one. Snakemake empties a directory() before its job runs, a user's files too.
DATA_TABLES = ["members", "metrics", "epochs", "times", "calibration", "scores", "examples"]


# Its content is unique, since Snakemake ignores a newer input whose checksum is unchanged.
rule stamp:
    """Name a study's directory by its settings, data and code. Every file in it depends on this one."""
    output:
        stamp="results/{study}/survdescent-{key}.stamp",
        marker=touch(STATE_DIRECTORY / "stamps/{study}-{key}"),
    log:
        "logs/stamp/{study}-{key}.log",
    wildcard_constraints:
        study=r"[\w-]+",
    priority: DATA_PRIORITY
    localrule: True
    conda:
        CPU_ENV
    shell:
        """
        rm -fv results/{wildcards.study}/survdescent-*.stamp >{log:q}
        echo "$(date) $$" >{output.stamp:q}
        """


rule aggregate:
    """Gather a study's scores, and summarise them by width."""
    input:
        get_stamp,
        scores=lambda wildcards: get_study(wildcards).score_paths,
    output:
        metrics="results/{study}/metrics.csv",
        provenance="results/{study}/provenance.json",
        summaries=expand("results/{{study}}/tables/{table}.csv", table=["summary", "by_epoch", "missing"]),
        data=expand("results/{{study}}/data/{table}.parquet", table=DATA_TABLES),
    log:
        "logs/aggregate/{study}.log",
    conda:
        CPU_ENV
    resources:
        mem_mb=get_memory,
        runtime=get_runtime,
    params:
        job=python_job("aggregate", provenance=lambda wildcards: get_study(wildcards).provenance),
    shell:
        RUN_JOB


rule figure:
    """Draw one figure, and write the numbers and the caption that go with it."""
    input:
        get_stamp,
        metrics=get_figure_metrics,
    output:
        png=report(
            "results/{study}/figures/{figure}.png",
            caption="../report/figure.rst",
            category="{study}",
            labels={"item": "{figure}"},
        ),
        pdf="results/{study}/figures/{figure}.pdf",
        numbers="results/{study}/tables/{figure}.csv",
        caption="results/{study}/captions/{figure}.txt",
    log:
        "logs/figure/{study}/{figure}.log",
    wildcard_constraints:
        figure=match_any(FIGURES),
    conda:
        CPU_ENV
    resources:
        mem_mb=get_memory,
        runtime=get_runtime,
    params:
        job=python_job("figure", name=lambda wildcards: wildcards.figure),
        code=lambda wildcards: hash_report_code("figure", FIGURES[wildcards.figure]),
    shell:
        RUN_JOB


rule table:
    """Write one table."""
    input:
        get_stamp,
        metrics="results/{study}/metrics.csv",
    output:
        latex="results/{study}/tables/{table}.tex",
        csv=report(
            "results/{study}/tables/{table}.csv",
            caption="../report/table.rst",
            category="{study}",
            labels={"item": "{table}"},
        ),
        caption="results/{study}/captions/{table}.txt",
    log:
        "logs/table/{study}/{table}.log",
    wildcard_constraints:
        table=match_any(TABLES),
    conda:
        CPU_ENV
    resources:
        mem_mb=get_memory,
        runtime=get_runtime,
    params:
        job=python_job("table", name=lambda wildcards: wildcards.table),
        code=lambda wildcards: hash_report_code("table", TABLES[wildcards.table]),
    shell:
        RUN_JOB


rule page:
    """Write a study's report."""
    input:
        get_stamp,
        metrics="results/{study}/metrics.csv",
        figures=lambda wildcards: expand(
            rules.figure.output, **wildcards, figure=get_study(wildcards).study.figures
        ),
        tables=lambda wildcards: expand(
            rules.table.output, **wildcards, table=get_study(wildcards).study.tables
        ),
    output:
        page=report(
            "results/{study}/report.html",
            caption="../report/page.rst",
            category="{study}",
            labels={"item": "report"},
        ),
    log:
        "logs/page/{study}.log",
    conda:
        CPU_ENV
    resources:
        mem_mb=get_memory,
        runtime=get_runtime,
    params:
        job=python_job("page"),
        code=lambda wildcards: hash_report_code("page"),
    shell:
        RUN_JOB
