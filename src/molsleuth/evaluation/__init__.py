"""Spectra of known structures, and how well the models predict them."""
