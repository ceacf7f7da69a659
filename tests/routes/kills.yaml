# Long enough to be killed in mid-training, with all the state that a checkpoint must carry.
checkpoint_seconds: 0.2
datasets:
  small: {like: scenario_a, rows: 200, continuous: 5, predictive: 3}
studies:
  killed:
    datasets: [small]
    models: [deepsurv, nnet_survival]
    widths: [32]
    seeds: 6
    epochs: 6000
    batch_sizes: [32]
    dropouts: [0.1]
    stop: {patience: 3000, min_delta: 1.0}
    kept_epochs: 10
    intervals: 5
    baselines: []
    figures: [discrimination]
    tables: []
