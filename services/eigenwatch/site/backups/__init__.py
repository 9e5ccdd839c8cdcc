"""Writing a site to one file, and putting it back."""
