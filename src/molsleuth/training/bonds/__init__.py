"""The network that draws bonds from HMBC and COSY."""
