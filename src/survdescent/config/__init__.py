"""Typed settings. config/README.md describes every key."""
