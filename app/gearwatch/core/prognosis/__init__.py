"""How long a degrading gearbox will last."""
