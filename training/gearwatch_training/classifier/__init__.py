"""A PGNN for the labels that an owner gave to their own snapshots."""
