"""The services between a camera and an alert. They never import each other."""
