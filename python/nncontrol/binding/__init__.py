"""The layer between the C core and the public classes."""
