rule simulate:
    """Draw a cohort for each seed of a block."""
    input:
        check_key,
    output:
        "results/_store/simulated/{dataset}-{key}/seeds-{seeds}.npz",
    log:
        "logs/simulate/{dataset}-{key}/seeds-{seeds}.log",
    priority: DATA_PRIORITY
    conda:
        CPU_ENV
    resources:
        mem_mb=get_memory,
        runtime=get_runtime,
    params:
        job=python_job(
            "simulate",
            simulator=lambda wildcards: look_up(wildcards).settings.simulator,
            arguments=lambda wildcards: look_up(wildcards).settings.arguments(),
            seeds=get_seeds,
        ),
    shell:
        RUN_JOB


rule download:
    """Fetch and read a public cohort. Local, since a cluster's nodes are often offline."""
    input:
        check_key,
    output:
        "results/_store/downloaded/{dataset}-{key}.npz",
    log:
        "logs/download/{dataset}-{key}.log",
    localrule: True
    conda:
        CPU_ENV
    params:
        job=python_job(
            "download",
            directory=str(Path(settings.downloads).expanduser()),
            arguments=lambda wildcards: look_up(wildcards).settings.arguments(),
        ),
    shell:
        RUN_JOB


# The file counts by its checksum in `key`. As an input, a modification time in the future would fail the job.
rule read_cohort:
    """Read a cohort file, or a cohort that comes with a package."""
    input:
        check_key,
    output:
        "results/_store/cohorts/{dataset}-{key}.npz",
    log:
        "logs/read_cohort/{dataset}-{key}.log",
    priority: DATA_PRIORITY
    conda:
        CPU_ENV
    resources:
        mem_mb=get_memory,
        runtime=get_runtime,
    params:
        job=python_job(
            "read_cohort",
            reader=lambda wildcards: look_up(wildcards).reader,
            file=lambda wildcards: look_up(wildcards).file,
            checksum=lambda wildcards: look_up(wildcards).checksum,
            arguments=lambda wildcards: look_up(wildcards).get_reader_arguments(wildcards.key),
        ),
    shell:
        RUN_JOB


rule split:
    """Split and encode the rows for each seed of a block."""
    input:
        cohorts=lambda wildcards: look_up(wildcards).get_cohort_path(get_seeds(wildcards)),
    output:
        "results/_store/splits/{dataset}-{key}/seeds-{seeds}.npz",
    log:
        "logs/split/{dataset}-{key}/seeds-{seeds}.log",
    priority: DATA_PRIORITY
    conda:
        CPU_ENV
    resources:
        mem_mb=get_memory,
        runtime=get_runtime,
    params:
        job=python_job(
            "split", fractions=lambda wildcards: look_up(wildcards).settings.fractions, seeds=get_seeds
        ),
    shell:
        RUN_JOB
