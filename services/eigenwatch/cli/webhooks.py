"""`webhook-secret`."""

import base64
import secrets


def webhook_secret() -> None:
    """Print a new secret for a webhook, in the form that Standard Webhooks libraries take."""
    print("whsec_" + base64.b64encode(secrets.token_bytes(32)).decode())
