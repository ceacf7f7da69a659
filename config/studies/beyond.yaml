# What "The survival double descent" leaves open. docs/double-descent.md says what each study shows.
# Costs are rough hours or minutes of training on one core, before any cell is shared with another study.
# Plain DeepSurv on scenarios A and C is the same cell as in double_descent.yaml, and trains once.

run: [repairs, rows_or_events, epochs, embeddings, scaled_learning_rate, dropout, competing_risks]

studies:
  repairs: &repairs  # 58 hours
    <<: &protocol
      datasets: [scenario_a]
      widths: [2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048]
      epochs: 10000
      precision: bfloat16
    title: Repairing calibration
    description: >-
      Early stopping and three recalibrations, none of which retrains, beside weight decay and two models
      that predict probabilities directly.
    grids:
      - weight_decays: [0.0, 0.01]
      - models: [deephit, nnet_survival]
    variants: [final, early_stopped, recalibrated, platt, isotonic]
    figures: [repairs, calibration, discrimination]
    tables: [selected_widths, verdicts, all_metrics]

  repairs_cpu:  # 50 minutes
    <<: *repairs
    full_protocol: repairs
    precision: float32
    widths: &narrow [2, 4, 8, 16, 32, 64, 128]

  rows_or_events: &rows_or_events  # 5 hours
    title: Is the peak set by rows or by events?
    description: >-
      Scenario A at several sample sizes and shares of censoring, on a fine grid of widths.
    datasets: [rows_500_censored_30, rows_500_censored_55, rows_500_censored_80,
               scenario_a, rows_1000_censored_55, rows_1000_censored_80,
               rows_2000_censored_30, rows_2000_censored_55, rows_2000_censored_80,
               rows_4000_censored_30, rows_4000_censored_55, rows_4000_censored_80]
    widths: [2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 51, 64, 91]
    epochs: 10000
    baselines: [kaplan_meier, cox_ph]
    variants: [final]
    metrics: []
    figures: [peak_location, discrimination, prediction_error]
    tables: [peak_slopes, scenarios, thresholds, verdicts]

  rows_or_events_cpu:  # 30 minutes
    <<: *rows_or_events
    full_protocol: rows_or_events
    datasets: [rows_500_censored_30, rows_500_censored_80, scenario_a, rows_1000_censored_80,
               rows_2000_censored_30, rows_2000_censored_80]
    widths: [2, 3, 4, 6, 8, 10, 13, 16, 20, 25, 32, 40]

  epochs: &epochs  # 14 hours
    <<: *protocol
    title: Double descent over epochs
    description: Scenario A's networks, scored at about 30 epochs along their training.
    baselines: [kaplan_meier, cox_ph]
    variants: [final, early_stopped]
    metrics: []
    figures: [epoch_map, training_curves]
    tables: [verdicts]

  epochs_cpu:  # 20 minutes
    <<: *epochs
    full_protocol: epochs
    widths: [2, 4, 8, 16, 32, 64, 128, 256]

  embeddings: &embeddings  # 29 hours
    <<: &comparison
      <<: *protocol
      figures: [remedies, prediction_error]
      tables: [across_scenarios, welch_tests, paired_differences, verdicts, all_metrics]
    title: Entity embeddings on scenario C
    description: Five features of ten levels each, one-hot encoded or embedded in three dimensions.
    datasets: [scenario_c]
    grids: [{embedding_size: 0}, {embedding_size: 3}]

  embeddings_cpu:  # 18 minutes
    <<: *embeddings
    full_protocol: embeddings
    precision: float32
    widths: *narrow

  scaled_learning_rate: &scaled  # 43 hours
    <<: *comparison
    title: A learning rate scaled with width
    description: >-
      Adam's rate is 0.001 at width 16, and is constant, or falls with the square root of the width, or with
      the width.
    grids: [{learning_rate_exponent: 0.0}, {learning_rate_exponent: 0.5}, {learning_rate_exponent: 1.0}]

  scaled_learning_rate_cpu:  # 22 minutes
    <<: *scaled
    full_protocol: scaled_learning_rate
    precision: float32
    widths: *narrow

  dropout: &dropout  # 45 hours
    <<: *comparison
    title: Dropout on scenario A
    description: The same networks with none, a tenth and half of their hidden units dropped in training.
    dropouts: [0.0, 0.1, 0.5]

  dropout_cpu:  # 30 minutes
    <<: *dropout
    full_protocol: dropout
    widths: *narrow

  # The first two datasets share their number of events, and the last two their events of interest (about 105).
  # The dip follows a count if its slope, with the other count held fixed, has an interval above 0.
  # Early stopping repairs calibration if, at the IBS peak, it closes more than half of the gap to Cox PH.
  competing_risks:  # 10 minutes
    title: Double descent with a competing event
    description: >-
      Does the dip at the threshold follow the events of interest or all events, and does early stopping still
      repair calibration? DeepSurv has a risk score for each cause, and is scored on the event of interest.
    epochs: 10000
    grids:
      - datasets: [many_events_of_interest, many_competing_events, few_events_of_any_cause]
        widths: [3, 4, 6, 8, 11, 16, 23, 32]
      - {datasets: [competing_with_entry], widths: [16, 32]}
    baselines: [kaplan_meier, cox_ph]
    variants: [final, early_stopped]
    metrics: [true_distance]
    figures: [peak_location, discrimination, repairs]
    tables: [peak_slopes, scenarios, verdicts, all_metrics]

datasets:
  many_events_of_interest: {label: "56% of interest, 14% competing", like: scenario_a, competing: 0.2}
  many_competing_events: {label: "18% of interest, 52% competing", like: scenario_a, competing: 0.75}
  few_events_of_any_cause: {label: "18% of interest, 4% competing", like: scenario_a, competing: 0.2, censoring: 0.78}
  competing_with_entry:
    {label: "35% of interest, 35% competing, half enter late", like: scenario_a, competing: 0.5, delayed_entry: 0.5}
  rows_500_censored_30: {label: "500 rows, 30% censored", like: scenario_a, rows: 500, censoring: 0.3}
  rows_500_censored_55: {label: "500 rows, 55% censored", like: scenario_a, rows: 500, censoring: 0.55}
  rows_500_censored_80: {label: "500 rows, 80% censored", like: scenario_a, rows: 500, censoring: 0.8}
  rows_1000_censored_55: {label: "1000 rows, 55% censored", like: scenario_a, rows: 1000, censoring: 0.55}
  rows_1000_censored_80: {label: "1000 rows, 80% censored", like: scenario_a, rows: 1000, censoring: 0.8}
  rows_2000_censored_30: {label: "2000 rows, 30% censored", like: scenario_a, rows: 2000, censoring: 0.3}
  rows_2000_censored_55: {label: "2000 rows, 55% censored", like: scenario_a, rows: 2000, censoring: 0.55}
  rows_2000_censored_80: {label: "2000 rows, 80% censored", like: scenario_a, rows: 2000, censoring: 0.8}
  rows_4000_censored_30: {label: "4000 rows, 30% censored", like: scenario_a, rows: 4000, censoring: 0.3}
  rows_4000_censored_55: {label: "4000 rows, 55% censored", like: scenario_a, rows: 4000, censoring: 0.55}
  rows_4000_censored_80: {label: "4000 rows, 80% censored", like: scenario_a, rows: 4000, censoring: 0.8}
