"""The HTTP API, a module for each subject. The guard has checked the caller before any of it runs."""
