"""Outcomes, survival curves, stored files and the registry. NumPy only."""
