rule evaluate:
    """Score a block of trained networks from their stored outputs."""
    input:
        fits=["results/_store/trained/{dataset}-{model}-d{depth}-w{width}-{key}/seeds-{seeds}.npz"],
        samples=get_split,
    output:
        "results/_store/scores/{dataset}-{model}-d{depth}-w{width}-{key}/seeds-{seeds}-{scoring}.parquet",
    log:
        "logs/evaluate/{dataset}-{model}-d{depth}-w{width}-{key}/seeds-{seeds}-{scoring}.log",
    conda:
        CPU_ENV
    resources:
        mem_mb=get_memory,
        runtime=get_runtime,
    params:
        job=python_job(
            "evaluate",
            dataset=lambda wildcards: wildcards.dataset,
            cells=lambda wildcards: [fit.cells for fit in look_up(wildcards).fits],
            scoring=lambda wildcards: look_up(wildcards).scoring,
            seeds=get_seeds,
        ),
    shell:
        RUN_JOB


use rule evaluate as evaluate_baselines with:
    """Score all baselines of a dataset, for a block of seeds."""
    input:
        fits=lambda wildcards: [fit.get_path(get_seeds(wildcards)) for fit in look_up(wildcards).fits],
        samples=get_split,
    output:
        "results/_store/scores/{dataset}-baselines/seeds-{seeds}-{scoring}.parquet",
    log:
        "logs/evaluate/{dataset}-baselines/seeds-{seeds}-{scoring}.log",
