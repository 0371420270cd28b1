"""The guarded client, against servers that the test starts."""

import ssl
import time
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import httpx2
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from skills.core import outbound
from skills.core.egress import AllowList
from tests.support.upstream import Upstream


@pytest.fixture(autouse=True)
def new_connections():
    outbound._transport.cache_clear()
    yield
    outbound._transport.cache_clear()


def get(url):
    return outbound.send(httpx2.Request("GET", url), time.monotonic() + 60)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
def test_loopback_is_refused_under_any_name(settings, upstream, host):
    settings.EGRESS_ALLOW = AllowList.parse([])

    with pytest.raises(outbound.OutboundError, match="SKILLYARD_EGRESS_ALLOW") as refused:
        get(upstream.route("/", {}).replace("127.0.0.1", host))

    assert (refused.value.code, refused.value.sent) == ("EGRESS_DENIED", False)
    assert not upstream.requests


def test_an_allowed_host_is_reached_under_its_own_name(settings, upstream):
    settings.EGRESS_ALLOW = AllowList.parse(["localhost"])
    assert get(upstream.route("/", [1]).replace("127.0.0.1", "localhost")).text == "[1]"
    assert upstream.requests[0].headers["Host"] == f"localhost:{upstream.server_port}"


def test_proxy_variables_are_ignored(monkeypatch, upstream):
    with Upstream() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert get(upstream.route("/", {})).status == 200
    assert not proxy.requests


def self_signed(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=upstream")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    return str(path)


def test_a_private_certificate_needs_the_ca_bundle(settings, tmp_path):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(bundle := self_signed(tmp_path / "upstream.pem"))
    with Upstream(tls) as upstream:
        url = upstream.route("/", [1])
        with pytest.raises(outbound.OutboundError, match="certificate") as refused:
            get(url)
        assert not refused.value.sent

        settings.CA_BUNDLE = bundle
        outbound._transport.cache_clear()
        assert get(url).text == "[1]"
