# `survdescent plan` says what this costs, and `survdescent run` runs it.

run: [mine]  # the studies to build; each writes results/<study>/report.html

# device: cuda  # train on a GPU; `--profile gpu` and `--profile slurm` do so unless this says cpu

# Your own cohort. `survdescent inspect trial.csv --time ... --event ...` checks the file first.
# datasets:
#   trial:
#     path: trial.csv
#     time: os_months
#     event: os_status
#     event_values: ["1:DECEASED"]
#     features: [age, stage, grade]

studies:
  mine:
    # Built in: scenario_a to scenario_g (simulated), gbsg2, whas500, and metabric and support (downloaded).
    datasets: [gbsg2]
    models: [deepsurv]  # also pc_hazard, nnet_survival, n_mtlr, deephit
    widths: [2, 16, 128]  # units in each hidden layer
    depths: [2]  # hidden layers
    seeds: 10  # each has its own split and initial weights
    epochs: 1000
    batch_sizes: [256]
    learning_rates: [0.001]
    weight_decays: [0.0]
    baselines: [kaplan_meier, cox_ph, random_survival_forest]
