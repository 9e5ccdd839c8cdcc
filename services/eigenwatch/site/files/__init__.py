"""Photos and recordings that an operator hands in, through the same code as cameras."""
