"""The experiments of the two papers, on anyone's faces."""
