"""The cross-validation of one estimator beside its rivals, its report, and validation on other cohorts."""
