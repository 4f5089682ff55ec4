"""Which addresses a provider's scope admits."""

from ipaddress import ip_address, ip_network
from typing import Literal

Scope = Literal["public", "private", "loopback"]

_PRIVATE = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7")
# Cloud metadata services outside the link-local range, and IPv6 forms that wrap an IPv4 address.
_NEVER = (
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
