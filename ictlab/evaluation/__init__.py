"""Metrics, calibration, benchmarks and degradation sweeps."""
