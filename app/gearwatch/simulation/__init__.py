"""The gearbox simulator, for the demo, training and tests."""
