"""Offline training: the one package that imports torch."""
