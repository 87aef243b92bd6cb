"""The PID family, and what all controllers share."""
