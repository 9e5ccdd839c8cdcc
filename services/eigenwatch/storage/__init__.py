"""The database, the unlabelled buffer and the status cache."""
