# Figures printed in "The survival double descent: generalization dynamics of deep neural networks in
# time-to-event analysis". Reports show them beside their own results, and nothing is fitted to them.
# A value is [mean, SD] over the paper's seeds, or [mean] where it gives no SD.

seeds: 20

# The settings of every network below, unless its entry says otherwise.
network:
  model: deepsurv
  depth: 2
  batch_size: 256
  learning_rate: 0.001
  learning_rate_exponent: 0.0
  weight_decay: 0.0
  dropout: 0.0
  embedding_size: 0
  initialisation: xavier

baselines:
  # Table 2
  - {dataset: scenario_a, model: cox_ph, harrell_c: [0.816, 0.035], ibs: [0.113, 0.013]}
  - {dataset: scenario_a, model: random_survival_forest, harrell_c: [0.773, 0.031], ibs: [0.151, 0.006]}
  # Table 4
  - {dataset: metabric, model: cox_ph, harrell_c: [0.633]}
  - {dataset: metabric, model: random_survival_forest, harrell_c: [0.643, 0.004]}
  - {dataset: support_raw, model: cox_ph, harrell_c: [0.572]}
  - {dataset: support_raw, model: random_survival_forest, harrell_c: [0.607, 0.002]}

# `place` is the part of its curve that the paper's tables take a width to stand for.
networks:
  # Tables 2 and 3
  - {dataset: scenario_a, width: 2, place: narrowest, harrell_c: [0.805, 0.035], ibs: [0.448, 0.054]}
  - {dataset: scenario_a, width: 16, place: peak, harrell_c: [0.710, 0.051], ibs: [0.523, 0.035]}
  - {dataset: scenario_a, width: 2048, place: widest, harrell_c: [0.784, 0.037], ibs: [0.523, 0.036]}
  - {dataset: scenario_b, width: 2, place: narrowest, harrell_c: [0.830, 0.131]}
  - {dataset: scenario_b, width: 16, place: peak, harrell_c: [0.786, 0.044]}
  - {dataset: scenario_b, width: 2048, place: widest, harrell_c: [0.856, 0.034]}
  - {dataset: scenario_c, width: 2, place: narrowest, harrell_c: [0.509, 0.014]}
  - {dataset: scenario_c, width: 16, place: peak, harrell_c: [0.520, 0.024]}
  - {dataset: scenario_c, width: 2048, place: widest, harrell_c: [0.522, 0.023]}
  - {dataset: scenario_d, width: 2, place: narrowest, harrell_c: [0.768, 0.100]}
  - {dataset: scenario_d, width: 16, place: peak, harrell_c: [0.751, 0.096]}
  - {dataset: scenario_d, width: 2048, place: widest, harrell_c: [0.787, 0.073]}
  - {dataset: scenario_e, width: 2, place: narrowest, harrell_c: [0.790, 0.041]}
  - {dataset: scenario_e, width: 16, place: peak, harrell_c: [0.711, 0.056]}
  - {dataset: scenario_e, width: 2048, place: widest, harrell_c: [0.787, 0.043]}
  - {dataset: scenario_f, width: 2, place: narrowest, harrell_c: [0.738, 0.082]}
  - {dataset: scenario_f, width: 16, place: peak, harrell_c: [0.659, 0.055]}
  - {dataset: scenario_f, width: 2048, place: widest, harrell_c: [0.711, 0.063]}
  - {dataset: scenario_g, width: 2, place: narrowest, harrell_c: [0.838, 0.083]}
  - {dataset: scenario_g, width: 8, place: peak, harrell_c: [0.779, 0.026]}
  - {dataset: scenario_g, width: 2048, place: widest, harrell_c: [0.861, 0.017]}
  - {dataset: scenario_a, depth: 4, width: 2, place: narrowest, harrell_c: [0.695, 0.158]}
  - {dataset: scenario_a, depth: 4, width: 16, place: peak, harrell_c: [0.718, 0.047]}
  - {dataset: scenario_a, depth: 4, width: 2048, place: widest, harrell_c: [0.781, 0.042]}
  # Table 4
  - {dataset: metabric, width: 2, place: narrowest, harrell_c: [0.624, 0.054], ibs: [0.266, 0.042]}
  - {dataset: metabric, width: 64, place: peak, harrell_c: [0.553, 0.017], ibs: [0.385, 0.001]}
  - {dataset: metabric, width: 2048, place: widest, harrell_c: [0.570, 0.004], ibs: [0.385, 0.000]}
  - {dataset: support_raw, width: 2, place: narrowest, harrell_c: [0.577, 0.028], ibs: [0.307, 0.060]}
  - {dataset: support_raw, width: 64, place: peak, harrell_c: [0.540, 0.007], ibs: [0.497, 0.000]}
  - {dataset: support_raw, width: 2048, place: widest, harrell_c: [0.564, 0.003], ibs: [0.497, 0.000]}
  # The text
  - {dataset: support_raw, width: 4, harrell_c: [0.589, 0.004]}
  - {dataset: scenario_a, weight_decay: 0.01, width: 16, place: peak, harrell_c: [0.736, 0.032]}
  - {dataset: scenario_a, weight_decay: 0.01, width: 2048, place: widest, harrell_c: [0.763, 0.042]}
  - {dataset: scenario_a, depth: 1, width: 64, harrell_c: [0.750, 0.036]}
  - {dataset: scenario_a, depth: 5, width: 64, harrell_c: [0.772, 0.044]}
  # The text, to two decimals. No width means a plateau over widths.
  - {dataset: scenario_e, width: 4096, harrell_c: [0.79], approximate: true}
  - {dataset: scenario_e, width: 8192, harrell_c: [0.79], approximate: true}
  - {dataset: scenario_a, depth: 1, width: 64, ibs: [0.52], approximate: true}
  - {dataset: scenario_a, depth: 5, width: 64, ibs: [0.52], approximate: true}
  - {dataset: scenario_f, ibs: [0.52], approximate: true}
  - {dataset: scenario_g, ibs: [0.52], approximate: true}

# Welch's t for Harrell's C: the network described, less the same one with the settings under `against`.
tests:
  - {dataset: scenario_a, width: 2, against: {width: 2048}, t: 1.84, significant: false}
  - {dataset: scenario_a, width: 2, against: {width: 16}, t: 6.9, significant: true}
  - {dataset: scenario_e, width: 2, against: {width: 16}, t: 5.1, significant: true}
  - {dataset: scenario_d, width: 2, against: {width: 16}, t: 0.55, significant: false}
  - {dataset: scenario_a, width: 16, weight_decay: 0.01, against: {weight_decay: 0.0}, t: 1.9, significant: false}
