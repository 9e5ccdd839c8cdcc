"""The servers of a cluster."""

import re
from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr, field_validator, model_validator

from eigenwatch.common.addresses import spellings
from eigenwatch.settings.section import Section

_HOST = r"(?:\[[\w:.%]+\]|[\w.%-]+)(?::(?:[1-5]?\d{1,4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5]))?"


def _checked_url(url: SecretStr, pattern: str, example: str) -> SecretStr:
    """Checked here because a driver's complaint about an address would quote its password."""
    text = url.get_secret_value().strip()
    if not text.isprintable() or not re.fullmatch(pattern, spellings(text)[0]):
        raise ValueError(f"write the address as {example}")
    return SecretStr(text)


class Kafka(Section):
    servers: str
    """Brokers to start from, as `host:port`, with commas between them."""
    tls: bool = False
    """Encrypt, and check the broker's certificate."""
    ca_file: Path | None = None
    """The authority that signed the broker's certificate, if the system does not know it."""
    certificate_file: Path | None = None
    """This host's certificate, for a broker that asks for one."""
    key_file: Path | None = None
    """The key of `certificate_file`, unless that file holds it too."""
    user: str | None = None
    """Sign in with SASL as this user."""
    password: SecretStr | None = None
    """The user's password."""
    mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    """The SASL mechanism."""
    partitions: int = Field(default=12, ge=1, le=2000)
    """Partitions of each topic, and so the most workers that one service can use. It can only grow."""
    replicas: int | None = Field(default=None, ge=1, le=9)
    """Copies of each new topic. Default: one on each broker, up to three."""
    retention_minutes: float = Field(default=8, gt=0, le=10_080)
    """How long frames and faces wait for a service that is down. They are gone from disk at most 7 minutes later."""
    verdict_hours: float = Field(default=48, gt=0, le=720)
    """How long a verdict waits for `record` or PostgreSQL, and how long a dead letter is kept."""
    partition_megabytes: int = Field(default=4000, ge=10)
    """The size of each partition, past which its oldest messages go early."""

    @field_validator("servers", mode="before")
    @classmethod
    def _hosts_and_ports(cls, servers: object) -> str:
        parts = [str(part).strip() for part in (servers if isinstance(servers, list) else str(servers).split(","))]
        if not parts or not all(re.fullmatch(_HOST, part) for part in parts):
            raise ValueError("write each broker as host:port, with no scheme or password")
        return ",".join(parts)

    @model_validator(mode="after")
    def _complete(self) -> "Kafka":
        if (self.user is None) != (self.password is None):
            raise ValueError("set both `user` and `password`, or neither")
        if (self.ca_file or self.certificate_file or self.key_file) and not self.tls:
            raise ValueError("certificates are used only with `tls = true`")
        if self.key_file and not self.certificate_file:
            raise ValueError("`key_file` needs `certificate_file`")
        return self


class Cluster(Section):
    kafka: Kafka
    redis: SecretStr
    """`redis://:password@host:6379/0`, or `rediss://` for TLS."""
    database: SecretStr
    """`postgresql://user:password@host/name`, with any of libpq's options, such as `?sslmode=verify-full`."""
    name: str = Field(default="eigenwatch", pattern=r"^[A-Za-z0-9][A-Za-z0-9-]{0,59}$")
    """Starts the name of each topic, group and Redis key. Sites that share servers need different ones."""

    @field_validator("redis")
    @classmethod
    def _redis_url(cls, url: SecretStr) -> SecretStr:
        pattern = rf"rediss?://(?:[^@/]*@)?{_HOST}(?:/\d*)?(?:\?[^@]*)?"
        return _checked_url(url, pattern, "redis://:password@host:6379/0")

    @field_validator("database")
    @classmethod
    def _database_url(cls, url: SecretStr) -> SecretStr:
        pattern = rf"postgres(?:ql)?(?:\+psycopg)?://(?:[^@/]*@)?(?:{_HOST}(?:,{_HOST})*)?(?:[/?][^@]*)?"
        return _checked_url(url, pattern, "postgresql://user:password@host:5432/name")
