"""One function for each thing that an operator does. Every interface calls it."""
