"""The papers' claims, each judged on the per-seed values of whichever studies have been run."""
