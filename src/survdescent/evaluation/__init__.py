"""From survival curves to numbers: metrics, repairs and interpolation diagnostics."""
