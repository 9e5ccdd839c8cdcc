"""The dashboard service: the HTTP API, and the pages that are built on it."""
