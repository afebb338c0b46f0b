"""One use case a file, each owning its transaction."""
