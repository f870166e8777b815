"""Candidates for some evidence."""
