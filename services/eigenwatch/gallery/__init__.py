"""Changing who is known: enrol, correct, forget and publish. Shared by the commands, the dashboard and retrain."""
