"""Which addresses a skill may reach: public ones, and those on the operator's allow-list."""

from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network

Address = IPv4Address | IPv6Address

_GLOBAL_UNICAST = IPv6Network("2000::/3")
# Ranges that `is_global` accepts in some Python versions, and that wrap or reach private hosts.
_NOT_PUBLIC = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16")))


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address) and address not in _GLOBAL_UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in net for net in _NOT_PUBLIC)


def host_matches(host: str, patterns: Iterable[str]) -> bool:
    """`*.example.com` covers subdomains only."""
    host = host.lower().rstrip(".")
    return any(host == p or (p.startswith("*.") and host.endswith(p[1:])) for p in patterns)


@dataclass(frozen=True)
class AllowList:
    hosts: tuple[str, ...]
    networks: tuple[IPv4Network | IPv6Network, ...]

    @classmethod
    def parse(cls, entries: Iterable[str]) -> "AllowList":
        hosts, networks = [], []
        for entry in filter(None, (entry.strip().lower() for entry in entries)):
            try:
                networks.append(ip_network(entry.strip("[]"), strict=False))
            except ValueError:
                if any(mark in entry for mark in ":/ "):
                    raise ValueError(
                        f"{entry!r} is not a host or a CIDR. Leave out scheme and port."
                    ) from None
                hosts.append(entry.rstrip("."))
        return cls(tuple(hosts), tuple(networks))

    def permits(self, host: str, address: Address) -> bool:
        if isinstance(address, IPv6Address) and address.ipv4_mapped:
            address = address.ipv4_mapped
        return (
            is_public(address)
            or host_matches(host, self.hosts)
            or any(address in network for network in self.networks)
        )
