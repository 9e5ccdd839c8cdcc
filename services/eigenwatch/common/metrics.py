"""Prometheus metrics of the pipeline. No label holds a person's name."""

from prometheus_client import Counter, Gauge, Histogram

HANDLED = Counter("eigenwatch_messages", "Messages handled", ["service"])
HANDLING = Histogram("eigenwatch_handling_seconds", "Time spent on one message", ["service"])
EXPIRED = Counter("eigenwatch_expired_messages", "Messages that left Kafka unread", ["service"])
PARTITIONS = Gauge("eigenwatch_partitions", "Kafka partitions that this process reads", ["service"])
SENT_BYTES = Counter("eigenwatch_sent_bytes", "Bytes that Kafka has confirmed", ["topic"])
DEAD_LETTERS = Counter("eigenwatch_dead_letters", "Messages set aside as unusable", ["service"])
LAG = Gauge("eigenwatch_lag_messages", "Messages waiting for a service", ["service"])
FRAMES = Counter("eigenwatch_frames", "Frames received", ["camera"])
DROPPED = Counter("eigenwatch_dropped_frames", "Frames dropped because a service was behind", ["camera"])
CAMERA_UP = Gauge("eigenwatch_camera_up", "1 while the camera is sending", ["camera"])
VISITS = Counter("eigenwatch_visits", "Visits that ended", ["camera", "verdict"])
LATENCY = Histogram(
    "eigenwatch_latency_seconds",
    "From a visit's latest frame to its verdict being stored",
    buckets=(0.1, 0.25, 0.5, 1, 1.5, 2.5, 5, 10, 30, 120),
)
MODEL_VERSION = Gauge("eigenwatch_model_version", "The model in use")
MODELS_REFUSED = Counter("eigenwatch_models_refused", "Published models that failed verification")
UNBUFFERED = Counter("eigenwatch_unbuffered_visits", "Visits left out because the buffer was unavailable")
RETRAINS = Counter("eigenwatch_retrains", "Scheduled retrains", ["outcome"])
