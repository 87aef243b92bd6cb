"""Controllers that are networks."""
