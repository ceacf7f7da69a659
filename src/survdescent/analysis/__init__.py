"""From metrics to findings: summaries, tests, verdicts and model selection."""
