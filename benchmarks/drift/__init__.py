"""Control under drift: each learner against the fixed PID that it starts from."""
