"""The guard as a pure function: nothing here opens a socket."""

from ipaddress import IPv6Address, ip_address

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skills.core.egress import AllowList

NOTHING = AllowList.parse([])
NOT_PUBLIC = """
    0.0.0.0 127.0.0.1 127.8.8.8 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.9
    198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 fe80::1 fc00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_only_public_addresses_pass_by_default(address):
    assert not NOTHING.permits("orders.example", ip_address(address))


@pytest.mark.parametrize("address", ["93.184.216.34", "172.32.0.1", "100.128.0.1", "2606:2800:220::1"])
def test_public_addresses_pass(address):
    assert NOTHING.permits("orders.example", ip_address(address))


@pytest.mark.parametrize(
    ("host", "address", "permitted"),
    [
        ("any", "10.1.9.9", True),
        ("any", "::ffff:10.1.9.9", True),
        ("any", "10.2.0.1", False),
        ("any", "::1", True),
        ("ERP.corp.", "192.168.0.5", True),
        ("erp.corp.example", "192.168.0.5", False),
        ("a.b.svc.local", "192.168.0.5", True),
        ("svc.local", "192.168.0.5", False),
        ("notsvc.local", "192.168.0.5", False),
    ],
)
def test_the_allow_list_takes_networks_hosts_and_subdomains(host, address, permitted):
    allowed = AllowList.parse([" 10.1.0.0/16", "[::1]", "Erp.Corp", "*.svc.local", ""])
    assert allowed.permits(host, ip_address(address)) is permitted


@pytest.mark.parametrize("entry", ["http://erp.corp", "erp.corp:8080", "10.0.0.0/33", "a b"])
def test_an_entry_that_could_never_match_is_refused(entry):
    with pytest.raises(ValueError, match="not a host or a CIDR"):
        AllowList.parse([entry])


@settings(derandomize=True, deadline=None)
@given(st.ip_addresses(v=4))
def test_wrapping_an_address_in_ipv6_gains_nothing(address):
    assert NOTHING.permits("h", IPv6Address(f"::ffff:{address}")) == NOTHING.permits("h", address)
    for wrapped in (IPv6Address(f"64:ff9b::{address}"), IPv6Address(0x2002 << 112 | int(address) << 80)):
        assert not NOTHING.permits("h", wrapped)
