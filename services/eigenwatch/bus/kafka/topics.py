"""The site's topics, created and kept as the settings say."""

from typing import Any, Literal, TypeAlias, get_args

from kafka.admin import ConfigResource
from kafka.errors import InvalidPartitionsError, NoError, TopicAlreadyExistsError, for_code

from eigenwatch.messages import Topic
from eigenwatch.settings.cluster import Cluster, Kafka

TopicName: TypeAlias = Topic | Literal["state", "dead-letters"]
NAMES: tuple[TopicName, ...] = (*get_args(Topic), "state", "dead-letters")
MOST_MESSAGE_BYTES = 30_000_000
MOST_BATCH_BYTES = MOST_MESSAGE_BYTES + 1_000_000
LONGEST_SEGMENT = 60  # seconds


def full_name(cluster: Cluster, name: str) -> str:
    return f"{cluster.name}.{name}"


def purge_seconds(settings: Kafka) -> float:
    """Between two purges of recorded verdicts, which so last no longer than frames do."""
    return settings.retention_minutes * 60 / 4


def ensure_topics(admin: Any, cluster: Cluster) -> None:
    """Changes only what differs, so that topics prepared by an administrator need no rights of one."""
    settings = cluster.kafka
    configs = {full_name(cluster, name): _configs(name, settings) for name in NAMES}
    counts = {full_name(cluster, name): _partitions(name, settings) for name in NAMES}
    if missing := configs.keys() - set(admin.list_topics()):
        replicas = settings.replicas or min(3, len(admin.describe_cluster()["brokers"]))
        # With three copies, a confirmed message is on two brokers.
        safety = {"min.insync.replicas": "2" if replicas > 2 else "1"}
        new = {
            name: {"num_partitions": counts[name], "replication_factor": replicas, "configs": configs[name] | safety}
            for name in missing
        }
        for topic in admin.create_topics(new, raise_errors=False)["topics"]:
            _check(topic["error_code"], topic["error_message"], TopicAlreadyExistsError)
    admin.wait_for_topics(configs)
    found = {topic["name"]: len(topic["partitions"]) for topic in admin.describe_topics(list(configs))}
    if short := {name: count for name, count in counts.items() if found[name] < count}:
        for result in admin.create_partitions(short, raise_errors=False).results:
            _check(result.error_code, result.error_message, InvalidPartitionsError)
    _align(admin, {name: wanted for name, wanted in configs.items() if name not in missing})


def _check(code: int, message: str | None, lost_race: type) -> None:
    if (error := for_code(code)) not in (NoError, lost_race):
        raise error(message)


def _align(admin: Any, configs: dict[str, dict[str, str]]) -> None:
    if not configs:
        return
    found = admin.describe_configs([ConfigResource("TOPIC", name) for name in configs], config_filter="all")["topic"]
    changes = [
        ConfigResource("TOPIC", name, wanted)
        for name, wanted in configs.items()
        if any(found[name].get(key, {}).get("value") != value for key, value in wanted.items())
    ]
    if changes:
        for name, outcome in admin.alter_configs(changes)["topic"].items():
            if outcome != "OK":  # faces must not go to a topic that would keep them
                raise for_code(-1)(f"the retention of {name} cannot be set: {outcome}")


def _partitions(name: TopicName, settings: Kafka) -> int:
    return 1 if name in ("models", "dead-letters") else settings.partitions


def _configs(name: TopicName, settings: Kafka) -> dict[str, str]:
    if name == "models":  # the active segment is never compacted
        return {"cleanup.policy": "compact", "segment.ms": "86400000"}
    seconds = settings.verdict_hours * 3600 if name in ("visits", "dead-letters") else settings.retention_minutes * 60
    size = settings.partition_megabytes * 10**6
    configs = {
        "cleanup.policy": "delete",
        "retention.ms": round(1000 * seconds),
        "retention.bytes": size,
        # Only whole segments are deleted, and by default one stays open for a week.
        "segment.ms": max(1000, round(1000 * min(LONGEST_SEGMENT, purge_seconds(settings)))),
        "segment.bytes": min(10**9, max(MOST_BATCH_BYTES, size // 8)),
        "file.delete.delay.ms": 1000,
        "message.timestamp.type": "LogAppendTime",  # so that no host's clock can keep a face for longer
        "max.message.bytes": MOST_BATCH_BYTES,
    }
    return {key: str(value) for key, value in configs.items()}
