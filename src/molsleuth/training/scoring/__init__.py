"""Fit scoring.json on validation spectra: the scorer's weights, and every probability."""
