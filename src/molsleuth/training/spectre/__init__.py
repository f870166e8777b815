"""SPECTRE: a transformer from NMR peaks to a fingerprint."""
