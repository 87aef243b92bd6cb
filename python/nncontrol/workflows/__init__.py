"""Work that is done once per design, not once per sample."""
