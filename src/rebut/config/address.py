"""What can be wrong with an address in the settings."""

from urllib.parse import unquote, urlsplit

from rebut.core.network import VPN_RANGES, is_vpn_range
from rebut.messages import Message


def url_fault(key: str, url: str) -> Message | None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        return Message("settings.needs-url", key=key)
    if key == "base_url" and ("@" in parts.netloc or parts.query or parts.fragment):
        return Message("settings.credentials-in-base-url")
    return None


def ranges_fault(ranges: list[str]) -> Message | None:
    return None if all(map(is_vpn_range, ranges)) else Message("settings.needs-vpn-ranges", known=", ".join(VPN_RANGES))


def password_in(proxy: str | None) -> list[str]:
    password = urlsplit(proxy or "").password
    return [password, unquote(password)] if password else []
