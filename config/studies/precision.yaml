# The same seeds in float32 and bfloat16. It tells something only on hardware with bfloat16 instructions.

run: [precision_scenario_a, precision_interpolation, precision_scenario_a_128, precision_interpolation_128]

studies:
  precision_scenario_a: &paired  # 15 minutes
    title: bfloat16 beside float32 on scenario A
    datasets: [scenario_a]
    widths: [512]
    seeds: 10
    epochs: 10000
    grids: [{precision: float32}, {precision: bfloat16}]
    baselines: []
    variants: [final]
    metrics: []
    figures: [training_curves]
    tables: [paired_differences]

  precision_interpolation: &interpolation  # 5 minutes
    <<: *paired
    title: bfloat16 beside float32 in the interpolation study
    batch_sizes: [256]
    learning_rates: [0.001]
    epochs: 5000
    stop: {patience: 50, min_delta: 0.01}
    kept_epochs: 1
    initialisation: torch
    cuts: equal
    censoring_interval: survived
    grids:
      - &deepsurv {models: [deepsurv], datasets: [indicator_60]}
      - &pc_hazard {models: [pc_hazard], datasets: [indicator_200], intervals: 50}
      - &discrete {models: [nnet_survival, n_mtlr], datasets: [indicator_200]}
      - {<<: *deepsurv, precision: bfloat16}
      - {<<: *pc_hazard, precision: bfloat16}
      - {<<: *discrete, precision: bfloat16}

  # The narrowest width at which bfloat16 is used.
  precision_scenario_a_128: {<<: *paired, widths: [128], seeds: 20}
  precision_interpolation_128: {<<: *interpolation, widths: [128]}
