"""Train the health index: a TCNAE on spectra relative to the baseline, and the KPCA that fuses its features."""
