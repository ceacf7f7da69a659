# The whole DAG in under a minute: a Cox and a discrete model and the baselines, on simulated and real data.
run: [tiny]
datasets:
  small: {like: scenario_a, rows: 200, continuous: 5, predictive: 3}
studies:
  tiny:
    widths: [2, 8]
    seeds: 2
    epochs: 20
    kept_epochs: 5
    intervals: 5
    grids:
      - {datasets: [small]}
      - {datasets: [whas500], models: [nnet_survival], widths: [4]}
    figures: [discrimination, losses]
    tables: [verdicts]
