"""Flower, with a Breakers page and the fleet's metrics. It leans on Flower's internals, hence the pin."""
