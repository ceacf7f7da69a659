"""Made-up cohorts whose true curves are known."""
