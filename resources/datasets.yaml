# The built-in datasets. config/README.md describes the keys.

scenario_a: {label: Scenario A, simulator: weibull_cox}
scenario_b: {label: Scenario B, like: scenario_a, marginal: lognormal}
scenario_c:
  {label: Scenario C, like: scenario_a, continuous: 0, predictive: 0, categorical: 5, predictive_levels: 10}
scenario_d: {label: Scenario D, like: scenario_a, censoring: 0.9}
scenario_e: {label: Scenario E, like: scenario_a, nonlinear: true}
scenario_f:
  label: Scenario F
  like: scenario_a
  continuous: 10
  predictive: 5
  categorical: 3
  levels: 5
  predictive_levels: 5
scenario_g: {label: Scenario G, like: scenario_a, continuous: 50, predictive: 25}

indicator_60: {label: 60 covariates, simulator: indicator_weibull, continuous: 60}
indicator_200: {label: 200 covariates, simulator: indicator_weibull}

gbsg2:
  label: GBSG2
  bundled: gbsg2
  shape_hint: [686, 10]
  credit: German Breast Cancer Study Group (Schumacher et al. 1994), from scikit-survival
whas500:
  label: WHAS500
  bundled: whas500
  shape_hint: [500, 14]
  credit: Worcester Heart Attack Study (Hosmer, Lemeshow and May 2008), from scikit-survival

metabric:
  label: METABRIC
  url: https://raw.githubusercontent.com/jaredleekatzman/DeepSurv/41eed003e5b892c81e7855e400861fa7a2d9da4f/experiments/data/metabric/metabric_IHC4_clinical_train_test.h5
  sha256: e959131973c906c7e8b1e662c81160914768156a6da145a9bfed9b9ee8bf3e72
  features: [gene_1, gene_2, gene_3, gene_4, hormone_therapy, radiotherapy, chemotherapy, er_positive, age]
  shape_hint: [1904, 9]
  credit: METABRIC (Curtis et al. 2012), as prepared for DeepSurv (Katzman et al. 2018)
support:
  label: SUPPORT
  url: https://raw.githubusercontent.com/jaredleekatzman/DeepSurv/41eed003e5b892c81e7855e400861fa7a2d9da4f/experiments/data/support/support_train_test.h5
  sha256: e398f49930e4efc4ecd675a72ac547f0d1ae25ccf13f6a1024cded12ea88a83e
  features: [age, sex, comorbidities, race, diabetes, dementia, cancer, blood_pressure, heart_rate,
             respiration, temperature, sodium, white_cells, creatinine]
  categorical: [race, cancer]
  shape_hint: [8873, 21]
  credit: SUPPORT (Knaus et al. 1995), as prepared for DeepSurv (Katzman et al. 2018)
# Race and cancer as plain numbers, which is what reproduces the double-descent paper's Cox model.
support_raw: {label: SUPPORT (raw codes), like: support, categorical: [], shape_hint: [8873, 14]}
