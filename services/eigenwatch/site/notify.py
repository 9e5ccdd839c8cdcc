"""Notify's place in a site. Nothing is imported for it until a broker or a webhook is configured."""

import logging
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from eigenwatch.common.errors import EigenwatchError, UnavailableError
from eigenwatch.settings.notify import Mqtt, Webhook

if TYPE_CHECKING:
    from eigenwatch.site.parts import Parts
    from eigenwatch.site.runtime import Runtime

log = logging.getLogger(__name__)


def start_notify(parts: "Parts", runtime: "Runtime") -> None:
    settings = parts.settings
    if settings.mqtt or settings.webhooks:
        from eigenwatch.pipeline.notify.service import Notify

        shared = settings.cluster is not None  # an embedded site has one `run`
        runtime.background(
            "notify", Notify(parts.database, parts.status_cache, settings, parts.folder, shared=shared).run
        )


def forget_outside(parts: "Parts", name: str | None = None) -> None:
    """Clears forgotten people from the broker, whether or not the service is running."""
    for number, webhook in enumerate(parts.settings.webhooks, 1):
        if name and name.casefold() in map(str.casefold, webhook.people or ()):
            log.warning("Their name is still in the `people` of webhook %d in the settings; remove it there.", number)
    if mqtt := parts.settings.mqtt:
        from eigenwatch.pipeline.notify.broker import MqttBroker
        from eigenwatch.pipeline.notify.erasure import erase_traces
        from eigenwatch.pipeline.notify.topics import site_topics

        try:
            with MqttBroker(mqtt, parts.folder) as broker:
                cleared = erase_traces(broker, parts.database, parts.status_cache, site_topics(parts.database, mqtt))
        except EigenwatchError as error:
            done = "they are erased from the site, but" if name else "nobody of that name is enrolled, and"
            advice = "Repeat this once that is put right; a running site also finishes it"
            raise UnavailableError(f"{done} retained MQTT messages could not be cleared: {error}. {advice}") from None
        if cleared and not name:
            log.warning("An earlier erasure is now finished: %d retained MQTT messages were cleared.", cleared)


def notify_probes(parts: "Parts") -> dict[str, Callable[[], str]]:
    probes: dict[str, Callable[[], str]] = {}
    if mqtt := parts.settings.mqtt:
        probes["mqtt"] = partial(_probe_broker, parts, mqtt)
    for number, webhook in enumerate(parts.settings.webhooks, 1):
        probes[f"webhook {number}"] = partial(_probe_webhook, parts, webhook)
    return probes


def _probe_broker(parts: "Parts", mqtt: Mqtt) -> str:
    from eigenwatch.pipeline.notify.broker import MqttBroker, address_of
    from eigenwatch.pipeline.notify.topics import site_topics

    topics = site_topics(parts.database, mqtt)
    with MqttBroker(mqtt, parts.folder) as broker:
        broker.retained([], topics.marker)
        if mqtt.discovery:
            broker.retained([], f"{mqtt.discovery_prefix}/sensor/{topics.node}/check")
    return f"{address_of(mqtt)}, under {topics.base}/"


def _probe_webhook(parts: "Parts", webhook: Webhook) -> str:
    """Posts nothing: a receiver would take it for a visitor."""
    from eigenwatch.pipeline.notify.filters import mistakes
    from eigenwatch.pipeline.notify.posting import Receiver

    settings = parts.settings
    cameras = {camera.name for camera in (*settings.cameras, *parts.cameras())}
    with parts.database.read() as connection:
        found = list(mistakes(connection, webhook, cameras, keep_unknown=settings.keep.unknown_people, suggest=True))
    try:
        Receiver(webhook, parts.folder).reach()
    except UnavailableError as error:
        found.append(f"its receiver: {error}")
    if found:
        raise EigenwatchError("; ".join(found))
    return "its receiver takes connections, and its filters match"
