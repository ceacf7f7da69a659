rule train:
    """Train a block of seeds. Its checkpoints, in seeds-{seeds}.checkpoint/, outlive a failed job."""
    input:
        samples=get_split,
    output:
        archive="results/_store/trained/{dataset}-{model}-d{depth}-w{width}-{key}/seeds-{seeds}.npz",
    log:
        "logs/train/{dataset}-{model}-d{depth}-w{width}-{key}/seeds-{seeds}.log",
    priority: get_priority
    conda:
        runtime_checks.training_environment(settings.device, settings.cuda_build)
    resources:
        **runtime_checks.gpu_request(settings.device, settings.slurm_gres),
        gpu_slots=get_gpu_slots,
        mem_mb=lambda wildcards, attempt: estimate_training(wildcards).request_memory_mb(attempt),
        runtime=lambda wildcards, attempt: estimate_training(wildcards).request_minutes(
            attempt, settings.device
        ),
    params:
        job=python_job(
            "train",
            recipes=lambda wildcards: look_up(wildcards).trained_recipes,
            seeds=get_seeds,
            device=settings.device,
            checkpoint_seconds=settings.checkpoint_seconds,
        ),
    shell:
        RUN_JOB


rule fit_baseline:
    """Fit a baseline for each seed of a block."""
    input:
        samples=get_split,
    output:
        "results/_store/baselines/{dataset}-{model}-{key}/seeds-{seeds}.npz",
    log:
        "logs/fit_baseline/{dataset}-{model}-{key}/seeds-{seeds}.log",
    priority: get_priority
    conda:
        CPU_ENV
    resources:
        mem_mb=get_memory,
        runtime=get_runtime,
    params:
        job=python_job("fit_baseline", baseline=lambda wildcards: wildcards.model, seeds=get_seeds),
    shell:
        RUN_JOB
