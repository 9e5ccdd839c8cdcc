"""Real Kafka, Redis and PostgreSQL on loopback: containers where there is a Docker engine, or local processes."""

import contextlib
import secrets
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import redis
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition

from eigenwatch.bus.kafka.broker import KafkaBroker
from eigenwatch.common.errors import UnavailableError
from eigenwatch.settings.cluster import Cluster
from tests.support.cluster.servers import containers, processes
from tests.support.commands import free_port
from tests.support.servers import program

USER = "eigenwatch"


class Servers(contextlib.ExitStack):
    """Kafka has a plain port, and a second with TLS and SASL. Each server can be stopped, killed and frozen."""

    def __init__(self):
        super().__init__()
        self.secret = secrets.token_hex(8)
        self.password = f"p@ss#w/o%r:d{self.secret}"
        self.ports = {name: free_port() for name in ("kafka", "secure", "controller", "redis", "postgres")}

    def __enter__(self):
        try:
            self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="eigenwatch-servers-")))
            self.certificate = self.folder / "certificate.pem"
            kind, ports = containers if containers.has_engine() else processes, self.ports
            self.kafka = self.enter_context(kind.kafka(self._broker_properties(), self._kafka_answers))
            self.redis = self.enter_context(kind.redis(ports["redis"], self.password, self._redis_answers))
            self.postgres = self.enter_context(
                kind.postgres(ports["postgres"], USER, self.password, self._postgres_answers)
            )
            with ThreadPoolExecutor() as pool:
                list(pool.map(lambda server: server.start(), (self.kafka, self.redis, self.postgres)))
            with self.sql() as connection:  # the sites' user owns their databases, and is no superuser
                connection.execute(f"CREATE ROLE site LOGIN PASSWORD '{self.password}'")
        except BaseException:
            self.close()
            raise
        return self

    def new_site(self, **kafka):
        """The `cluster` settings of a site that has nothing yet."""
        name = f"site{secrets.token_hex(4)}"
        with self.sql() as connection:
            connection.execute(f"CREATE DATABASE {name} OWNER site")
        return self._settings(name, kafka)

    def sql(self, database="postgres"):
        address = {"host": "127.0.0.1", "port": self.ports["postgres"], "dbname": database}
        return psycopg.connect(**address, user=USER, password=self.password, autocommit=True, connect_timeout=5)

    def redis_client(self):
        return redis.Redis("127.0.0.1", self.ports["redis"], password=self.password, retry=None)

    def admin(self):
        return KafkaAdminClient(bootstrap_servers=self._plain)

    def committed(self, group):
        """How many messages a group has marked as done."""
        with self.admin() as admin:
            return sum(commit.offset for commit in admin.list_group_offsets(group)[group].values())

    def producer(self):
        return KafkaProducer(bootstrap_servers=self._plain)

    def records(self, topic):
        """All that a topic holds now."""
        with KafkaConsumer(bootstrap_servers=self._plain, auto_offset_reset="earliest") as consumer:
            partitions = [TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic)]
            consumer.assign(partitions)
            ends, found = consumer.end_offsets(partitions), []
            while any(consumer.position(partition) < end for partition, end in ends.items()):
                found += [record for records in consumer.poll(200).values() for record in records]
        return found

    @property
    def _plain(self):
        return f"127.0.0.1:{self.ports['kafka']}"

    def _settings(self, name, kafka):
        return {
            "name": name,
            "kafka": {"servers": self._plain, "partitions": 4, **kafka},
            "redis": f"redis://:{self.password}@127.0.0.1:{self.ports['redis']}/0",
            "database": f"postgresql://site:{self.password}@127.0.0.1:{self.ports['postgres']}/{name}",
        }

    def _kafka_answers(self):
        with contextlib.suppress(UnavailableError):
            return KafkaBroker(Cluster(**self._settings("probe", {"partitions": 1})), self.folder).describe()

    def _redis_answers(self):
        with contextlib.suppress(redis.RedisError), self.redis_client() as client:
            return client.ping()

    def _postgres_answers(self):
        with contextlib.suppress(psycopg.OperationalError), self.sql():
            return True

    def _broker_properties(self):
        key, ports = self.folder / "key.pem", self.ports
        request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
        files = ["-keyout", key, "-out", self.certificate]
        subprocess.run([program("openssl", "openssl"), *request.split(), *files], check=True, capture_output=True)
        clients = f"PLAIN://127.0.0.1:{ports['kafka']},SECURE://127.0.0.1:{ports['secure']}"
        login = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_{USER}="{self.password}";'
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@127.0.0.1:{ports['controller']}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{clients},CONTROLLER://127.0.0.1:{ports['controller']}",
            "advertised.listeners": clients,
            "inter.broker.listener.name": "PLAIN",
            "listener.security.protocol.map": "PLAIN:PLAINTEXT,SECURE:SASL_SSL,CONTROLLER:PLAINTEXT",
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.secure.plain.sasl.jaas.config": login,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.key": " ".join(key.read_text().split()),
            "ssl.keystore.certificate.chain": " ".join(self.certificate.read_text().split()),
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 1200,  # longer than a poll, or a join lost between two would hide
            "log.cleaner.dedupe.buffer.size": 16 << 20,
            "log.retention.check.interval.ms": 1000,
            "log.initial.task.delay.ms": 1000,
        }

    def revive(self):
        """After a test that failed with a server down."""
        for server in (self.kafka, self.redis, self.postgres):
            if not server.is_running:
                server.start()
