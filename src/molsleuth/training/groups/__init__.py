"""The network that reads functional groups from an IR spectrum."""
