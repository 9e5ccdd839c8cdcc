# A whole cluster on one host; see docs/cluster.md. Only the dashboard is published, and only on loopback.
# Passwords come from .env beside this file, and so can any EIGENWATCH_* setting.
name: eigenwatch

x-common: &common
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # which rotates

x-service: &service
  <<: *common
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  cap_drop: [ALL]
  stop_grace_period: 45s
  depends_on: [kafka, redis, postgres] # each service waits for them by itself
  env_file:
    - path: .env
      required: false
  environment:
    EIGENWATCH_CLUSTER__KAFKA__SERVERS: kafka:9092
    EIGENWATCH_CLUSTER__KAFKA__USER: eigenwatch
    EIGENWATCH_CLUSTER__KAFKA__PASSWORD: ${KAFKA_PASSWORD:?set it in deploy/.env}
    EIGENWATCH_CLUSTER__REDIS: redis://:${REDIS_PASSWORD:?set it in deploy/.env}@redis:6379/0
    EIGENWATCH_CLUSTER__DATABASE: postgresql://eigenwatch:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/eigenwatch
    EIGENWATCH_DASHBOARD__URL: ${DASHBOARD_URL:-http://127.0.0.1:8380}
    EIGENWATCH_WEIGHTS: ${WEIGHTS_FOLDER:+/weights}
  volumes:
    - ${WEIGHTS_FOLDER:-no-weights}:/weights:ro

services:
  # On the dashboard's port, which the image's health check asks.
  ingest:
    <<: *service
    command: serve ingest --host 0.0.0.0 --port 8380
  detect:
    <<: *service
    command: serve detect --host 0.0.0.0 --port 8380
  recognize:
    <<: *service
    command: serve recognize --host 0.0.0.0 --port 8380
  record:
    <<: *service
    command: serve record --host 0.0.0.0 --port 8380
  retrain:
    <<: *service
    command: serve retrain --host 0.0.0.0 --port 8380
  notify:
    <<: *service
    command: serve notify --host 0.0.0.0 --port 8380
  dashboard:
    <<: *service
    command: serve dashboard --host 0.0.0.0 --port 8380
    ports: ["127.0.0.1:8380:8380"]

  kafka:
    <<: *common
    image: apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: CLIENTS://0.0.0.0:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: CLIENTS://kafka:9092
      KAFKA_INTER_BROKER_LISTENER_NAME: CLIENTS
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CLIENTS:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_SASL_ENABLED_MECHANISMS: PLAIN
      KAFKA_SASL_MECHANISM_INTER_BROKER_PROTOCOL: PLAIN
      KAFKA_LISTENER_NAME_CLIENTS_PLAIN_SASL_JAAS_CONFIG: >-
        org.apache.kafka.common.security.plain.PlainLoginModule required
        username="eigenwatch" password="${KAFKA_PASSWORD}" user_eigenwatch="${KAFKA_PASSWORD}";
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 4
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LOG_RETENTION_CHECK_INTERVAL_MS: 60000
    volumes: ["kafka:/var/lib/kafka/data"]

  redis:
    <<: *common
    image: redis:8.8
    # A snapshot each minute and no append-only file, so an erased face leaves the disk within about a minute.
    command: [redis-server, --save, "60", "1", --appendonly, "no", --requirepass, "${REDIS_PASSWORD}"]
    volumes: ["redis:/data"]

  postgres:
    <<: *common
    image: postgres:17
    # Terse, or the log of a failed statement would quote names.
    command: [postgres, -c, log_error_verbosity=terse, -c, max_connections=200]
    shm_size: 256m
    environment:
      POSTGRES_USER: eigenwatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]

volumes:
  kafka:
  redis:
  postgres:
  no-weights:
