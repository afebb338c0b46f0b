"""Which fault it is, and on which part."""
