"""The shipped model bundles, trained on the simulator alone."""
