"""Structures drawn bond by bond, by a network that reads HMBC and COSY."""
