# "Understanding Overparametrization in Survival Models through Interpolation".
# docs/methods.md explains the choices that the paper leaves open.

run: [interpolation, interpolation_theory, interpolation_stopping]

studies:
  interpolation: &paper
    title: Interpolation in four survival losses
    description: >-
      Each network trains until its training loss levels off. Curves are means over replicates,
      then medians over batch sizes and learning rates.
    widths: [2, 4, 8, 16, 32, 64, 128, 256, 512, 1024]
    batch_sizes: [32, 64, 128, 256]
    learning_rates: [0.00005, 0.0001, 0.0003, 0.0005, 0.001, 0.002]
    median_over: [batch_size, learning_rate]
    seeds: 30
    epochs: 5000
    precision: bfloat16
    # The paper states no stopping rule. Each network stops at the strictest of three, and is read at all.
    stop: {patience: 10, min_delta: 0.01}
    plateaus:
      loose: {patience: 10, min_delta: 0.1}
      middle: {patience: 10, min_delta: 0.03}
      strict: {patience: 10, min_delta: 0.01}
    kept_epochs: 1
    initialisation: torch
    cuts: equal
    censoring_interval: survived
    grids:
      - {models: [deepsurv], datasets: [indicator_60]}
      - {models: [pc_hazard], datasets: [indicator_200], intervals: 50}
      - {models: [nnet_survival, n_mtlr], datasets: [indicator_200]}
    baselines: [kaplan_meier]
    variants: [final]
    metrics: [antolini_c]
    figures: [rates_and_rules, losses, norms, discrimination, prediction_error]

  interpolation_grid_cpu:  # 2 hours
    <<: *paper
    full_protocol: interpolation
    widths: [2, 4, 8, 16, 32, 64, 128, 256, 512]
    seeds: 10

  # The four fastest settings, trained for longer under one more patient rule. They judge no claim.
  interpolation_cpu: &reduced
    <<: *paper
    full_protocol: interpolation
    widths: [2, 4, 8, 16, 32, 64, 128]
    batch_sizes: [128, 256]
    learning_rates: [0.001, 0.002]
    seeds: 10
    precision: float32
    stop: {patience: 50, min_delta: 0.01}
    plateaus: {}

  interpolation_wide_cpu: &wide
    <<: *reduced
    widths: [2, 4, 8, 16, 32, 64, 128, 256, 512]

  interpolation_stopping:
    <<: *wide
    title: Does the stopping rule decide the shape?
    description: >-
      One long run a network, read at a loose plateau, a strict plateau and its last epoch,
      from two initialisations.
    batch_sizes: [128]
    learning_rates: [0.001]
    median_over: []
    epochs: 1000
    stop: null
    plateaus:
      loose: {patience: 10, min_delta: 0.1}
      strict: {patience: 50, min_delta: 0.01}
    grids:
      - {models: [deepsurv], datasets: [indicator_60]}
      - {models: [deepsurv], datasets: [indicator_60], initialisation: xavier}
      - {models: [pc_hazard], datasets: [indicator_200], intervals: 50}
      - {models: [pc_hazard], datasets: [indicator_200], intervals: 50, initialisation: xavier}
      - {models: [nnet_survival, n_mtlr], datasets: [indicator_200]}
      - {models: [nnet_survival, n_mtlr], datasets: [indicator_200], initialisation: xavier}
    figures: [losses]

  interpolation_theory:
    title: Margins and norms near interpolation
    description: >-
      Forty training rows and long full-batch training bring the summed excess loss under log 2,
      where the lower bounds on margins and norms apply.
    datasets: [indicator_small]
    models: [deepsurv, pc_hazard, nnet_survival, n_mtlr]
    widths: [64]
    seeds: 10
    epochs: 20000
    kept_epochs: 60
    intervals: 5
    cuts: equal
    censoring_interval: survived
    baselines: []
    variants: [final]
    metrics: []
    figures: [margins, training_curves]
    tables: [bounds]

datasets:
  indicator_small: {label: 40 training rows, like: indicator_60, rows: 100}
