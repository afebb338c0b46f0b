"""Training of the shipped, baseline-relative diagnosis model."""
