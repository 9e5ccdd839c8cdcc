"""A site's MQTT broker and webhooks. Their libraries are imported only if one is configured."""

from collections.abc import Callable
from functools import partial

from eigenwatch.common.errors import EigenwatchError, UnavailableError
from eigenwatch.settings.notify import Mqtt, Webhook
from eigenwatch.site.resources import Resources
from eigenwatch.site.runtime import Runtime


def start_notify(resources: Resources, runtime: Runtime) -> None:
    settings = resources.settings
    if settings.mqtt or settings.webhooks:
        from eigenwatch.pipeline.notify.service import Notify

        shared = settings.cluster is not None  # an embedded site has one `run`
        runtime.background(
            "notify", Notify(resources.database, resources.status_cache, settings, resources.folder, shared=shared).run
        )


def notify_probes(resources: Resources) -> dict[str, Callable[[], str]]:
    probes: dict[str, Callable[[], str]] = {}
    if mqtt := resources.settings.mqtt:
        probes["mqtt"] = partial(_probe_broker, resources, mqtt)
    for number, webhook in enumerate(resources.settings.webhooks, 1):
        probes[f"webhook {number}"] = partial(_probe_webhook, resources, webhook)
    return probes


def _probe_broker(resources: Resources, mqtt: Mqtt) -> str:
    from eigenwatch.pipeline.notify.broker import MqttBroker, address_of
    from eigenwatch.pipeline.notify.topics import site_topics

    topics = site_topics(resources.database, mqtt)
    with MqttBroker(mqtt, resources.folder) as broker:
        broker.retained([], topics.marker)
        if mqtt.discovery:
            broker.retained([], f"{mqtt.discovery_prefix}/sensor/{topics.node}/check")
    return f"{address_of(mqtt)}, under {topics.base}/"


def _probe_webhook(resources: Resources, webhook: Webhook) -> str:
    """Posts nothing: a receiver would take it for a visitor."""
    from eigenwatch.pipeline.notify.filters import mistakes
    from eigenwatch.pipeline.notify.posting import Receiver

    settings = resources.settings
    cameras = {camera.name for camera in (*settings.cameras, *resources.cameras_to_run())}
    with resources.database.read() as connection:
        found = list(mistakes(connection, webhook, cameras, keep_unknown=settings.keep.unknown_people, suggest=True))
    try:
        Receiver(webhook, resources.folder).reach()
    except UnavailableError as error:
        found.append(f"its receiver: {error}")
    if found:
        raise EigenwatchError("; ".join(found))
    return "its receiver takes connections, and its filters match"
