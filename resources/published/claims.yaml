# The two papers' claims, in our words. analysis/claims/kinds.py has the rule for each `kind`.
#
# A claim is judged only on a run that has all that it speaks of:
#   of           our cell or curve; `against` has the changes that give the one it is set against
#   widths       the widths of a curve, which is judged on these alone
#   pooled       the grid of settings over which the curve is a median
#   open_choice  what the paper leaves open; the claim is judged under each option
# `between` is the range that the claim allows. "No difference" is read as within 0.01 of C or IBS.

- title: "Double descent: what the paper concludes"
  studies: &double_descent
    [dd_scenario_a, dd_scenario_a_cpu, dd_scenario_a_wide_cpu, dd_scenario_a_whole_cpu, dd_scenarios,
     dd_scenarios_cpu, dd_flat_scenarios_cpu, dd_depth, dd_depth_cpu, dd_widest, dd_weight_decay,
     dd_weight_decay_cpu, dd_real, dd_real_cpu, dd_metabric_wide_cpu, dd_support_wide_cpu]
  of: &deepsurv
    {dataset: scenario_a, model: deepsurv, depth: 2, batch_size: 256, learning_rate: 0.001, weight_decay: 0.0,
     epochs: 10000, variant: final, split: test, metric: harrell_c}
  claims:
    # The paper calls widths of 128 and more overparameterised, and takes 2048 for the end of the recovery.
    - &dips
      {says: "Scenario A: C dips near the threshold and rises again past it", of: {}, kind: second_descent,
       widths: [2, 4, 8, 16, 32, 64, 128]}
    - {<<: *dips, says: "Scenario B (log-normal): C dips and rises again", of: {dataset: scenario_b}}
    - {<<: *dips, says: "Scenario E (non-linear): C dips and rises again", of: {dataset: scenario_e}}
    - {<<: *dips, says: "Scenario F (mixed): C dips and rises again", of: {dataset: scenario_f}}
    - {<<: *dips, says: "Scenario G (50 covariates): C dips and rises again", of: {dataset: scenario_g}}
    - {<<: *dips, says: "Scenario H (depth 4): C dips and rises again", of: {depth: 4}}
    - &in_full
      {says: "Scenario A: C recovers in full", of: {}, kind: shape, shapes: [double descent], partly: [pattern B],
       widths: &all_widths [2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048]}
    - {<<: *in_full, says: "Scenario B: C recovers in full", of: {dataset: scenario_b}}
    - {<<: *in_full, says: "Scenario E: C recovers in full", of: {dataset: scenario_e}}
    - {<<: *in_full, says: "Scenario G: C recovers in full", of: {dataset: scenario_g}}
    - {<<: *in_full, says: "Scenario H: C recovers in full", of: {depth: 4}}
    - {says: "Scenario C, as the paper describes it: C has no dip around the threshold", of: {dataset: scenario_c},
       kind: shape, shapes: [none], widths: [2, 4, 8, 16, 32]}
    - {says: "Scenario C, as described: C is flat at every width", of: {dataset: scenario_c},
       kind: shape, shapes: [none], widths: *all_widths}
    # The paper does not say that D has no dip: only that it is smaller, and that its 20 seeds cannot show it.
    - {says: "Scenario D (90% censored): C falls by less than scenario A's 0.095", published: "0.017",
       of: {dataset: scenario_d, width: 2}, against: {width: 16}, kind: difference, between: [-.inf, 0.095]}
    - &falls
      {says: "METABRIC: C falls with width", published: "0.071",
       of: {dataset: metabric, width: 2}, against: {width: 64}, kind: difference, between: [0, .inf]}
    - {<<: *falls, says: "SUPPORT: C falls with width", published: "0.049", of: {dataset: support_raw, width: 4}}
    - &stays_low
      {says: "METABRIC: C recovers a little at most", of: {dataset: metabric},
       kind: shape, shapes: [pattern A, pattern B], widths: *all_widths}
    - {<<: *stays_low, says: "SUPPORT: C recovers a little at most", of: {dataset: support_raw}}
    - &worsens
      {says: "Scenario A: the IBS worsens with width", published: "0.075",
       of: {metric: ibs, width: 16}, against: {width: 2}, kind: difference, between: [0, .inf]}
    - {<<: *worsens, says: "METABRIC: the IBS worsens with width", published: "0.119",
       of: {metric: ibs, dataset: metabric, width: 64}}
    - {<<: *worsens, says: "SUPPORT: the IBS worsens with width", published: "0.190",
       of: {metric: ibs, dataset: support_raw, width: 64}}
    - &stays_bad
      {says: "Scenario A: the IBS never recovers", of: {metric: ibs},
       kind: shape, shapes: [pattern A], partly: [pattern B], widths: *all_widths}
    - {<<: *stays_bad, says: "METABRIC: the IBS never recovers", of: {metric: ibs, dataset: metabric}}
    - {<<: *stays_bad, says: "SUPPORT: the IBS never recovers", of: {metric: ibs, dataset: support_raw}}
    - &plateau
      {says: "Scenario A: past the threshold the IBS is near 0.52", published: "0.52", of: {metric: ibs, width: 128},
       kind: level, between: [0.47, 0.57]}
    - {<<: *plateau, says: "Scenario F: past the threshold the IBS is near 0.52",
       of: {metric: ibs, dataset: scenario_f, width: 128}}
    - {<<: *plateau, says: "Scenario G: past the threshold the IBS is near 0.52",
       of: {metric: ibs, dataset: scenario_g, width: 128}}
    - {says: "At the threshold the IBS is worse than Cox PH's", published: "0.410",
       of: {metric: ibs, width: 16}, against: {model: cox_ph}, kind: difference, between: [0, .inf]}
    - {says: "Weight decay leaves the IBS at the threshold as it is", published: "0",
       of: {metric: ibs, width: 16, weight_decay: 0.01}, against: {weight_decay: 0.0},
       kind: difference, between: [-0.01, 0.01]}
    - {says: "C is higher at depth 5 than at depth 1", published: "0.022",
       of: {width: 64, depth: 5}, against: {depth: 1}, kind: difference, between: [0, .inf]}
    - {says: "The IBS is the same at depths 5 and 1", published: "0",
       of: {metric: ibs, width: 64, depth: 5}, against: {depth: 1}, kind: difference, between: [-0.01, 0.01]}
    - {says: "Scenario E: C gains nothing from width 4096 to 8192", published: "0",
       of: {dataset: scenario_e, width: 8192}, against: {width: 4096}, kind: difference, between: [-0.01, 0.01]}

- title: "Interpolation: what the paper concludes"
  studies: [interpolation, interpolation_grid_cpu, interpolation_cpu, interpolation_wide_cpu]
  of: {variant: final, split: test, metric: loss}
  pooled:
    batch_size: [32, 64, 128, 256]
    learning_rate: [0.00005, 0.0001, 0.0003, 0.0005, 0.001, 0.002]
  # The paper trains until the loss shows no "substantial decrease", and gives no number for that.
  open_choice:
    name: the stopping rule
    options:
      Loose: {variant: plateau_loose}
      Middle: {variant: plateau_middle}
      Strict: {variant: plateau_strict}
  claims:
    # Its text gives no widths. These run from far under the threshold to far over it.
    - &descends
      {says: "PC-Hazard: test loss peaks, then falls but stays above its first minimum", of: {model: pc_hazard},
       kind: shape, shapes: [pattern B], widths: [2, 4, 8, 16, 32, 64, 128, 256, 512]}
    - {<<: *descends, says: "DeepSurv: test loss peaks, then drifts down to a high plateau", of: {model: deepsurv},
       partly: [pattern A]}
    - {<<: *descends, says: "Nnet-Survival: test loss rises, with no second descent", of: {model: nnet_survival},
       shapes: [pattern A]}
    - {<<: *descends, says: "N-MTLR: test loss rises, with no second descent", of: {model: n_mtlr},
       shapes: [pattern A]}
    # The value is the excess training loss, as a share of the covariate-free model's.
    - &interpolates
      {says: "DeepSurv: wide networks nearly reach the infimum", kind: level, between: [-.inf, 0.05],
       of: {model: deepsurv, width: 512, split: train, metric: excess_share}}
    - {<<: *interpolates, says: "PC-Hazard: wide networks nearly reach the infimum",
       of: {model: pc_hazard, width: 512, split: train, metric: excess_share}}
    - {<<: *interpolates, says: "Nnet-Survival: wide networks nearly reach the infimum",
       of: {model: nnet_survival, width: 512, split: train, metric: excess_share}}
    - {<<: *interpolates, says: "N-MTLR: wide networks nearly reach the infimum",
       of: {model: n_mtlr, width: 512, split: train, metric: excess_share}}

# The theorems speak of every network, so one counterexample at any width would refute them.
- title: "Interpolation: margins and norms grow like log(1/ε)"
  studies: [interpolation_theory]
  of: {variant: final, split: train, metric: bounds_hold}
  claims:
    - {says: "DeepSurv (theorem 4.3)", of: {model: deepsurv}, kind: bound}
    - {says: "PC-Hazard (theorem 4.6)", of: {model: pc_hazard}, kind: bound}
    - {says: "Nnet-Survival (theorem 4.8)", of: {model: nnet_survival}, kind: bound}
    - {says: "N-MTLR (theorem 4.10)", of: {model: n_mtlr}, kind: bound}

# These two list the entries of double_descent.yaml.
- {title: "Double descent: the five tests", studies: *double_descent, of: *deepsurv, claims: tests}
- {title: "Double descent: the published values", studies: *double_descent, of: *deepsurv, claims: values}
