"""Where the dashboard and the API are served."""

from pydantic import Field

from eigenwatch.settings.section import Section


class Dashboard(Section):
    host: str = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(default=8380, ge=0, le=65535)
    """The port to listen on. 0 picks a free one."""
