"""Files and request bodies, read into the core's types."""
