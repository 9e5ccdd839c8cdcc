"""The servers of a cluster."""

from eigenwatch.settings.section import Section


class Cluster(Section):
    pass
