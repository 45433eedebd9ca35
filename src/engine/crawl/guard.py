"""The address guard: a link must not lead the crawler into the network that it runs in."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from engine.errors import InputError

REFUSED = "private address that `allow_addresses` does not list"

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Special-purpose ranges that some versions of `ipaddress` take for global.
_SPECIAL = [
    ip_network(text) for text in ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "3fff::/20")
]


class Guard:
    """Permits public addresses, and those in the ranges that the user allowed."""

    def __init__(self, allowed: Iterable[str]) -> None:
        try:
            self._allowed = [ip_network(text.strip(), strict=False) for text in allowed]
        except ValueError as error:
            raise InputError(f"allow_addresses: {error}; write it like 10.0.0.0/8") from None

    def permits(self, address: str) -> bool:
        """Whether a connection to this IP address may be made."""
        target = _destination(address)
        return is_public(address) or any(target in network for network in self._allowed)


def is_public(address: str) -> bool:
    """Whether an IP address is one that anybody on the internet could reach."""
    target = _destination(address)
    if target.version == 6 and target not in _GLOBAL_UNICAST:
        return False
    is_special = target.is_multicast or any(target in network for network in _SPECIAL)
    return target.is_global and not is_special


def is_loopback(address: str) -> bool:
    """Whether an IP address is this machine's own."""
    return _destination(address).is_loopback


def literal_address(host: str) -> str | None:
    """The IP address that a URL's host spells out; None for a name."""
    if host.startswith("["):
        return host[1:-1]
    return host if host.replace(".", "").isdigit() else None


def _destination(address: str) -> IPv4Address | IPv6Address:
    """Where packets end up: some IPv6 addresses only wrap an IPv4 one."""
    parsed = ip_address(address)
    if isinstance(parsed, IPv4Address):
        return parsed
    if parsed in _NAT64:
        return IPv4Address(parsed.packed[-4:])
    return parsed.ipv4_mapped or parsed.sixtofour or parsed
