"""Verdicts to the database, and the upkeep of what is stored."""
