"""How a gearbox compares with its own baseline, snapshot after snapshot."""
