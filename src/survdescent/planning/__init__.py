"""From settings to the paths, parameters and estimated costs that the workflow's rules look up."""
