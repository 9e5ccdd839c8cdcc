"""The two papers: building a face corpus, and their experiments. The running product uses none of it."""
