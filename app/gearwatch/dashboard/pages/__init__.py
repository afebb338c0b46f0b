"""Routes, a file to a page. Each parses its input, calls services and renders a template."""
