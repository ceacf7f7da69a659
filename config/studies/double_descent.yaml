# "The survival double descent". docs/double-descent.md says what each study shows.
# Costs are rough hours or minutes of training on one core, before any cell is shared with another study.
# The full protocol wants a GPU or a cluster. On a CPU: --config run=dd_scenario_a_cpu,dd_scenarios_cpu

run: [dd_scenario_a, dd_scenarios, dd_depth, dd_widest, dd_weight_decay, dd_real]

studies:
  dd_scenario_a: &scenario_a  # 14 hours
    <<: &protocol
      datasets: [scenario_a]
      widths: [2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048]
      epochs: 10000
      precision: bfloat16  # only from width 128: docs/performance.md
      baselines: [kaplan_meier, cox_ph, random_survival_forest, everyone_survives]
      variants: [final, early_stopped, recalibrated, mismatched_baseline]
    title: Double descent on scenario A
    description: >-
      DeepSurv on 1,000 simulated rows with a linear log-hazard, trained with no regularisation.
    figures: &all_figures [decoupling, published_ibs, mechanism, prediction_error, calibration, over_time,
                           other_metrics, training_curves]
    tables: &all_tables [selected_widths, verdicts, peaks, metric_gap, welch_tests, thresholds, all_metrics]

  dd_scenario_a_cpu:  # 35 minutes
    <<: *scenario_a
    full_protocol: dd_scenario_a
    precision: float32
    grids:
      - {widths: &narrow [2, 4, 8, 16, 32, 64, 128]}
      - {widths: [256, 512], seeds: 10}

  dd_scenario_a_wide_cpu:  # 85 minutes
    <<: *scenario_a
    full_protocol: dd_scenario_a
    title: Scenario A at widths 1024 and 2048
    description: Two seeds, which describe these widths and settle nothing.
    widths: [1024, 2048]
    seeds: 2
    precision: float32
    figures: [training_curves]
    tables: [all_metrics]

  dd_scenario_a_whole_cpu:  # 110 minutes
    <<: *scenario_a
    full_protocol: dd_scenario_a
    seeds: 11  # One seed's narrowest network is dead, and a verdict needs ten without one.

  dd_scenarios: &scenarios  # 140 hours
    <<: *protocol
    title: Double descent across scenarios
    description: >-
      Scenarios A to G with two hidden layers, and scenario H, which is A's data with four.
    grids:
      - datasets: [scenario_a, scenario_b, scenario_c, scenario_d, scenario_e, scenario_f, scenario_g]
      - depths: [4]
    figures: [decoupling, discrimination, prediction_error, published_ibs]
    tables: [scenarios, across_scenarios, verdicts, welch_tests, peaks, metric_gap, thresholds, all_metrics]

  dd_scenarios_cpu:  # 75 minutes
    <<: *scenarios
    full_protocol: dd_scenarios
    precision: float32
    widths: *narrow

  dd_flat_scenarios_cpu:  # 20 minutes
    <<: *scenarios
    full_protocol: dd_scenarios
    title: Scenarios C and D with 200 seeds
    description: Enough seeds to show a small dip, or to rule one out, at the widths where it would lie.
    baselines: [kaplan_meier, cox_ph]
    variants: [final]
    metrics: []
    kept_epochs: 1
    figures: [discrimination, prediction_error]
    grids:
      - {datasets: [scenario_c, scenario_d], widths: [2, 4, 8, 16, 32], seeds: 200}

  dd_depth: &depth  # 12 minutes
    <<: *protocol
    title: Depth at a fixed width
    description: The other half of scenario H, with one to five hidden layers of 64 units.
    widths: [64]
    depths: [1, 2, 3, 4, 5]
    figures: [depth]
    tables: [selected_widths, all_metrics]

  dd_depth_cpu:  # 6 minutes
    <<: *depth
    full_protocol: dd_depth
    seeds: 10

  dd_widest: &widest  # 230 hours
    <<: *protocol
    title: Scenario E up to width 8192
    description: Whether the recovery goes on past width 2048, where the true log-hazard is not linear.
    datasets: [scenario_e]
    widths: [2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192]
    figures: [decoupling, published_ibs]
    tables: [selected_widths, verdicts, all_metrics]

  # These widths are the point of the study, so here it is the epochs that are cut, too far for a peak to form.
  dd_widest_cpu:  # 10 minutes
    <<: *widest
    full_protocol: dd_widest
    widths: [2, 16, 128, 2048, 4096, 8192]
    epochs: 50
    seeds: 3

  dd_weight_decay: &weight_decay  # 29 hours
    <<: *protocol
    title: Weight decay on scenario A
    description: The same networks with and without an L2 penalty of 0.01.
    weight_decays: [0.0, 0.01]
    figures: [remedies, published_ibs]
    tables: [selected_widths, welch_tests, verdicts, peaks, all_metrics]

  dd_weight_decay_cpu:  # 15 minutes
    <<: *weight_decay
    full_protocol: dd_weight_decay
    precision: float32
    widths: *narrow

  dd_real: &real  # 150 hours
    <<: *protocol
    title: Double descent on METABRIC and SUPPORT
    description: >-
      Each seed draws a new split of the same patients. SUPPORT keeps race and cancer as plain numbers.
    datasets: [metabric, support_raw]
    figures: *all_figures
    tables: *all_tables

  dd_real_cpu:  # 20 minutes
    <<: *real
    full_protocol: dd_real
    seeds: 10
    grids:
      - {datasets: [metabric], widths: [2, 4, 8, 16, 32, 64]}
      - {datasets: [support_raw], widths: [2, 4, 16, 64]}

  dd_metabric_wide_cpu:  # 50 minutes
    <<: *real
    full_protocol: dd_real
    title: METABRIC to width 1024
    description: Each seed draws a new split of the same patients.
    seeds: 10
    datasets: [metabric]
    widths: [2, 4, 8, 16, 32, 64, 128, 256, 512, 1024]

  dd_support_wide_cpu:  # 25 minutes
    <<: *real
    full_protocol: dd_real
    title: SUPPORT to width 256
    seeds: 10
    datasets: [support_raw]
    widths: [2, 4, 8, 16, 32, 64, 128, 256]
