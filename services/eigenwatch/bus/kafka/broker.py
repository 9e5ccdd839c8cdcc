"""Connecting to Kafka, and saying why that failed."""

import contextlib
import logging
import ssl
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.errors import (
    KafkaConnectionError,
    KafkaError,
    KafkaTimeoutError,
    RequestTimedOutError,
    SaslAuthenticationFailedError,
)
from kafka.net.compat import KafkaNetClient

from eigenwatch.bus.kafka.topics import MOST_BATCH_BYTES, ensure_topics, full_name
from eigenwatch.common.errors import EigenwatchError, UnavailableError
from eigenwatch.common.tls import client_context
from eigenwatch.settings.cluster import Cluster

TIMEOUT_MS = 3000
FRESH_TOPICS = 10  # seconds for which one client's check of the topics serves the next

logging.getLogger("kafka").setLevel(logging.CRITICAL)  # it logs every retry; we log each outage once


class _LastRefusal(logging.Filter):
    """Why connecting failed. The library only logs that, and raises a time-out whatever the cause."""

    error: Exception | None = None

    def filter(self, record: logging.LogRecord) -> bool:
        for argument in record.args or ():
            if isinstance(argument, Exception) and not isinstance(argument, KafkaTimeoutError):
                self.error = argument
        return False


_refusal = _LastRefusal()
logging.getLogger("kafka.net.manager").setLevel(logging.WARNING)
logging.getLogger("kafka.net.manager").addFilter(_refusal)


class KafkaBroker:
    """Every call may raise `UnavailableError`."""

    def __init__(self, cluster: Cluster, folder: Path) -> None:
        """Paths of certificates start from `folder`."""
        self._cluster, self._settings, self._folder = cluster, cluster.kafka, folder
        self._checked_until = 0.0
        self._options  # noqa: B018 - a bad certificate is an error now, not something to wait out

    def name(self, short: str) -> str:
        """Of one of the site's topics or groups."""
        return full_name(self._cluster, short)

    def producer(self) -> Any:
        self._prepare()
        # The sender gathers its own batches, and flushes each.
        sizes = {"linger_ms": 5000, "batch_size": 500_000, "max_request_size": MOST_BATCH_BYTES}
        options = {"metrics_enabled": False, "allow_auto_create_topics": False, "max_block_ms": TIMEOUT_MS}
        return self._connect(KafkaProducer, **sizes, **options)

    def consumer(self, **options: Any) -> Any:
        self._prepare()
        return self._connect(
            KafkaConsumer,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            allow_auto_create_topics=False,
            metrics_enabled=False,
            fetch_max_bytes=MOST_BATCH_BYTES,
            **options,
        )

    @contextlib.contextmanager
    def admin(self) -> Iterator[Any]:
        with self._connect(KafkaAdminClient) as admin, self.translated():
            yield admin

    def describe(self) -> str:
        with self.admin() as admin:
            ensure_topics(admin, self._cluster)
            return f"{self._settings.servers}, brokers: {len(admin.describe_cluster()['brokers'])}"

    @contextlib.contextmanager
    def translated(self) -> Iterator[None]:
        try:
            yield
        except (KafkaError, OSError) as error:
            raise UnavailableError(f"Kafka at {self._settings.servers} is unavailable: {self._cause(error)}") from None

    def _cause(self, error: Exception) -> str:
        # A broker hangs up on a failed sign-in, often before the library has read why.
        if isinstance(error, SaslAuthenticationFailedError) or "socket disconnected" in str(error):
            return "it hung up; check `user`, `password` and `mechanism`, and that `tls` suits this port"
        if isinstance(error, RequestTimedOutError) and self._settings.user:  # the deadline fell in one more sign-in
            return "no answer to signing in; check `user`, `password` and `mechanism`"
        if isinstance(error, KafkaTimeoutError):
            return "no answer"
        if isinstance(error, KafkaConnectionError):
            return f"{str(error)[:300]}; check that it runs, and `tls` and `ca_file`"
        return str(error)[:300]

    def _prepare(self) -> None:
        """Before each connection, since a broker can come back without its data."""
        if time.monotonic() >= self._checked_until:
            self.describe()
            self._checked_until = time.monotonic() + FRESH_TOPICS

    def _connect(self, kind: Any, **options: Any) -> Any:
        with contextlib.ExitStack() as on_failure, self.translated():

            def network(**settings: Any) -> Any:
                """A constructor that fails would leave its thread and sockets behind."""
                client = KafkaNetClient(**settings)
                on_failure.callback(client.close)
                return client

            _refusal.error = None
            try:
                client = kind(kafka_client=network, **self._options, **options)
            except KafkaTimeoutError as error:
                raise _refusal.error if isinstance(_refusal.error, KafkaError | OSError) else error from None
            on_failure.pop_all()
        return client

    @cached_property
    def _options(self) -> dict[str, Any]:
        settings = self._settings
        options: dict[str, Any] = {
            "bootstrap_servers": settings.servers.split(","),
            "client_id": self._cluster.name,
            "bootstrap_timeout_ms": 5000,
            "request_timeout_ms": 10_000,
            "reconnect_backoff_ms": 200,
            "reconnect_backoff_max_ms": 1000,
            "retry_backoff_ms": 250,
            "security_protocol": ("SASL_" if settings.user else "") + ("SSL" if settings.tls else "PLAINTEXT"),
        }
        if settings.tls:
            options["ssl_context"] = self._tls()
        if settings.password:
            options["sasl_mechanism"], options["sasl_plain_username"] = settings.mechanism, settings.user
            options["sasl_plain_password"] = settings.password.get_secret_value()
        return options

    def _tls(self) -> ssl.SSLContext:
        files = self._settings.ca_file, self._settings.certificate_file, self._settings.key_file
        authority, certificate, key = (file and self._folder / file.expanduser() for file in files)
        try:
            context = client_context(authority)
            if certificate:
                context.load_cert_chain(certificate, key, password=lambda: "")
        except OSError as error:
            named = ", ".join(str(file) for file in (authority, certificate, key) if file)
            raise EigenwatchError(f"Kafka's certificates ({named}) cannot be read: {error.strerror}") from None
        return context


def hang_up(consumer: Any) -> None:
    """Closes a consumer, whatever state its broker is in."""
    with contextlib.suppress(KafkaError):
        consumer.close(autocommit=False, timeout_ms=1000)
