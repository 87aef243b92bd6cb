"""Networks and learning rules."""
