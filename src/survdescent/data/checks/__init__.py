"""What would mislead: each check is a small function, with a name that `--accept` takes."""
