# The default run. config/README.md describes every key, and config/studies/ holds the papers' studies.

run: [quick_look]

studies:
  quick_look:
    title: Double descent in DeepSurv
    description: >-
      One simulated and one real cohort, with networks from 2 to 256 units wide,
      trained far past their best epoch.
    full_protocol: dd_scenario_a
    epochs: 2000
    precision: bfloat16  # only from width 128, and where the processor has it: docs/performance.md
    grids:
      - {datasets: [scenario_a], widths: [2, 4, 8, 16, 32, 64, 128, 256], seeds: 20}
      - {datasets: [gbsg2], widths: [2, 4, 8, 16, 32, 64, 128], seeds: 20}
