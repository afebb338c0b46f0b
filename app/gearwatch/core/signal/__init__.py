"""What one snapshot shows: spectra, levels, kinematic lines and gear indicators."""
