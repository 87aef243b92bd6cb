"""Each law again, in plain NumPy, from its equations."""
