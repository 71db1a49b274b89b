"""Which IP addresses a link may lead to. Records are untrusted, and must not reach what only this machine can."""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

Networks = Sequence[IPv4Network | IPv6Network]

_NAT64, _UNICAST = ip_network("64:ff9b::/96"), ip_network("2000::/3")
# Python counts these as global: protocol assignments, and Azure's platform services.
_SPECIAL = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))
_LOCAL_ENDINGS = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


def may_reach(text: str, allowed: Networks) -> bool:
    address = ip_address(text.partition("%")[0])
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    return any(address in network for network in allowed) or _is_public(address)


def is_local_name(name: str) -> bool:
    """For a name that only a proxy can look up."""
    return "." not in name.rstrip(".") or name.rstrip(".").endswith(_LOCAL_ENDINGS)


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv4Address):
        return (
            address.is_global and not address.is_multicast and not any(address in each for each in _SPECIAL)
        )
    if address in _NAT64:  # A gateway turns these into the IPv4 address that they end in.
        return _is_public(IPv4Address(int(address) & 0xFFFFFFFF))
    return address in _UNICAST and address.is_global and not (address.sixtofour or address.teredo)
