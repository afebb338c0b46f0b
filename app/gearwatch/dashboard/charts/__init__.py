"""Figures for plotly.js, as plain dicts: the Python package is too slow to import in a server."""
