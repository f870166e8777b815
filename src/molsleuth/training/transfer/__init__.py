"""The transfer function, from simulated IR spectra to measured ones."""
