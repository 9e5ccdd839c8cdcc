"""Running the services in a process: all of them for `run`, some of them for `serve`."""
