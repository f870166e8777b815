"""Structures drawn bond by bond, by a network that reads correlations."""
