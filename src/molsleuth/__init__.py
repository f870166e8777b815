"""Identify a molecule from its NMR and IR spectra."""
