"""The cluster's bus, on kafka-python."""
