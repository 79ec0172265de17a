"""Linear heads under a small network: the kind behind `fast` and `accurate`."""
