"""Structures, formulas and molecular graphs."""
