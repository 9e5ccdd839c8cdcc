"""Who is told about visits."""

from eigenwatch.settings.section import Section


class Mqtt(Section):
    pass


class Webhook(Section):
    pass
