"""The speed figures: `python -m benchmarks.speed [SECTION ...]`."""
