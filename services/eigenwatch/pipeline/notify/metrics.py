"""Notify's Prometheus metrics. A webhook's label is its place in the settings, since its address may hold a token."""

from prometheus_client import Counter, Gauge

ANNOUNCED = Counter("eigenwatch_arrivals", "Arrivals announced", ["verdict"])
MQTT_UP = Gauge("eigenwatch_mqtt_up", "1 while connected to the MQTT broker", ["broker"])
POSTS = Counter("eigenwatch_webhook_posts", "Attempts to post to a webhook", ["webhook", "outcome"])
WAITING = Gauge("eigenwatch_webhook_waiting", "Posts that the receiver has not accepted yet", ["webhook"])
EXPIRED = Counter("eigenwatch_webhook_expired", "Posts given up as too old or too many", ["webhook"])
