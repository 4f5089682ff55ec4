"""What can be wrong with an address in the settings."""

from urllib.parse import urlsplit


def url_fault(key: str, url: str) -> str | None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        return f"needs an http or https address as `{key}`"
    if key == "base_url" and ("@" in parts.netloc or parts.query or parts.fragment):
        return "has credentials, a query or a fragment in `base_url` (a key goes in the variable `api_key_env` names)"
    return None
