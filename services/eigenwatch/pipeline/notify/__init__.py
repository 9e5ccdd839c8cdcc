"""Telling others about visits: MQTT with Home Assistant discovery, and signed webhooks."""
