"""The methods, on numpy and scipy alone: no files, clock or network."""
