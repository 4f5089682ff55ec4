"""Which addresses a provider's scope admits."""

from collections.abc import Iterable
from ipaddress import ip_address, ip_network
from typing import Literal

Scope = Literal["public", "private", "loopback"]

VPN_RANGES = ("100.64.0.0/10", "198.18.0.0/15", "2001:2::/48")
"""Tailscale's, and those with which local proxies answer every look-up. They fit only where the user names them."""
PROXY_VARIABLES = [
    name for word in ("http", "https", "all", "no") for name in (f"{word}_proxy", f"{word}_proxy".upper())
]
CERTIFICATE_VARIABLES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
)

_PRIVATE = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7")
# Cloud metadata services outside the link-local range, and IPv6 forms that wrap an IPv4 address.
_NEVER = (
    "100.96.0.96/32",
    "100.100.100.0/24",
    "168.63.129.16/32",
    "192.0.0.0/24",
    "fd00:ec2::/32",
    "fd20:ce::254/128",
    "::ffff:0:0/96",
    "64:ff9b::/32",
    "2002::/16",
    "2001::/32",
)


def scope_of(address: str) -> Scope | None:
    """None for an address that no scope admits."""
    ip = ip_address(address)
    if any(ip in ip_network(network) for network in _NEVER):
        return None
    if ip.is_loopback:
        return "loopback"
    if any(ip in ip_network(network) for network in _PRIVATE):
        return "private"
    site_local = getattr(ip, "is_site_local", False)
    return "public" if ip.is_global and not (ip.is_multicast or ip.is_reserved or site_local) else None


def range_of(address: str, ranges: Iterable[str] = VPN_RANGES) -> str | None:
    """The one of `ranges` that admits it. None ever admits a metadata address, or one outside `VPN_RANGES`."""
    ip = ip_address(address)

    def among(networks: Iterable[str]) -> str | None:
        return next((network for network in networks if ip in ip_network(network)), None)

    return among(ranges) if among(VPN_RANGES) and not among(_NEVER) else None


def is_vpn_range(text: str) -> bool:
    """Whether it is one of `VPN_RANGES`, or a part of one."""
    try:
        network = ip_network(text)
    except ValueError:
        return False
    return any(network[0] in whole and network[-1] in whole for whole in map(ip_network, VPN_RANGES))
