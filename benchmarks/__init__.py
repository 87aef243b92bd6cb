"""Benchmarks are commands: `python -m benchmarks.NAME` from the root of a checkout."""
