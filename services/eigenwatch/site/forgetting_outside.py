"""The part of an erasure that lies outside the site's stores."""

import logging
from pathlib import Path

from eigenwatch.common.errors import EigenwatchError, UnavailableError
from eigenwatch.settings import Settings
from eigenwatch.site.adapters.interface import Adapters

log = logging.getLogger(__name__)


def forget_outside(folder: Path, settings: Settings, adapters: Adapters, name: str | None) -> None:
    """Clears forgotten people from the broker, whether or not the service is running."""
    for number, webhook in enumerate(settings.webhooks, 1):
        if name and name.casefold() in map(str.casefold, webhook.people or ()):
            log.warning("Their name is still in the `people` of webhook %d in the settings; remove it there.", number)
    if mqtt := settings.mqtt:
        from eigenwatch.pipeline.notify.broker import MqttBroker
        from eigenwatch.pipeline.notify.erasure import erase_traces
        from eigenwatch.pipeline.notify.topics import site_topics

        try:
            with MqttBroker(mqtt, folder) as broker:
                cleared = erase_traces(
                    broker, adapters.database, adapters.status_cache, site_topics(adapters.database, mqtt)
                )
        except EigenwatchError as error:
            done = "they are erased from the site, but" if name else "nobody of that name is enrolled, and"
            advice = "Repeat this once that is put right; a running site also finishes it"
            raise UnavailableError(f"{done} retained MQTT messages could not be cleared: {error}. {advice}") from None
        if cleared and not name:
            log.warning("An earlier erasure is now finished: %d retained MQTT messages were cleared.", cleared)
