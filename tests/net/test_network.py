"""Where rebut connects. Names get made-up addresses, and nothing but the test's own server is ever dialled."""

import socket
import ssl
from contextlib import closing
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from hypothesis import given
from hypothesis import strategies as st

from cli import configure, one_sentence
from direct import failure_of, send
from rebut.core.network import VPN_RANGES, range_of, scope_of
from scripted import Model, Stream
from shop import BUGGY

ADDRESSES = {
    "loopback": ["127.0.0.1", "127.8.8.8", "::1"],
    "private": ["10.1.2.3", "172.31.0.1", "192.168.0.9", "fd12::1"],
    "public": ["93.184.216.34", "172.32.0.1", "100.128.0.1", "2606:4700::1"],
}
NEVER = {
    "metadata": [
        "169.254.169.254",
        "168.63.129.16",
        "100.100.100.200",
        "100.96.0.96",
        "192.0.0.192",
        "fd00:ec2::254",
        "fd20:ce::254",
    ],
    "link-local": ["169.254.0.1", "fe80::1", "fe80::1%1", "fec0::1"],
    "reserved": ["0.0.0.0", "240.0.0.1", "255.255.255.255", "192.0.2.1", "::", "2001:db8::1"],
    "multicast": ["224.0.0.1", "ff02::1", "ff0e::1"],
    "IPv4-mapped": ["::ffff:127.0.0.1", "::ffff:10.0.0.1", "::ffff:93.184.216.34"],
}


@pytest.fixture
def net(server, monkeypatch):
    """Each look-up of a name takes the next list of `answers`, and the last one stays."""
    net = SimpleNamespace(answers=[], dialled=[], url=f"http://models.test:{server.port}/v1")
    connect = socket.create_connection

    def look_up(host, port, *args, flags=0, **options):
        try:
            found = [str(ip_address(host))]
        except ValueError:
            if flags & socket.AI_NUMERICHOST or not net.answers:
                raise socket.gaierror("unknown name") from None
            found = net.answers.pop(0) if net.answers[1:] else net.answers[0]
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (address, port)) for address in found]

    def dial(address, *args, **options):
        net.dialled.append(address[0])
        if address != ("127.0.0.1", server.port):
            raise ConnectionRefusedError
        return connect(address, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(socket, "create_connection", dial)
    server.requests.clear()
    return net


@pytest.mark.parametrize("scope", ADDRESSES)
def test_an_address_fits_its_own_scope_alone(server, net, scope):
    assert {scope_of(address) for address in ADDRESSES[scope]} == {scope}
    net.answers = [ADDRESSES[scope]]
    for other in ADDRESSES.keys() - {scope}:
        assert f'network = "{scope}"' in str(failure_of(server, "openai", "", base_url=net.url, network=other).detail)
    assert net.dialled == []


@pytest.mark.parametrize("sort", NEVER)
def test_some_addresses_fit_no_scope(server, net, sort):
    assert {scope_of(address) for address in NEVER[sort]} == {None}
    net.answers = [NEVER[sort]]
    assert {range_of(address, ["0.0.0.0/0", "::/0"]) for address in NEVER[sort]} == {None}
    for scope in ADDRESSES:
        failure = failure_of(server, "openai", "", base_url=net.url, network=scope, allow_ranges=list(VPN_RANGES))
        assert "no provider may" in str(failure.detail)
    assert net.dialled == []


@pytest.mark.parametrize(
    ("found", "whole"),
    [
        (["fd7a:115c:a1e0::1", "100.64.0.1"], "100.64.0.0/10"),
        (["100.100.100.200", "100.127.255.254"], "100.64.0.0/10"),
        (["198.19.0.7"], "198.18.0.0/15"),
        (["2001:2::7"], "2001:2::/48"),
    ],
)
def test_the_range_of_a_vpn_fits_once_the_setting_in_the_error_names_it(server, net, found, whole):
    net.answers = [found]

    def said(**settings):
        return str(failure_of(server, "openai", "", base_url=net.url, network="public", **settings).detail)

    assert f'`allow_ranges = ["{whole}"]`' in said() and "`network" not in said()
    assert f'["198.18.0.0/24", "{whole}"]' in said(allow_ranges=["198.18.0.0/24"]) and net.dialled == []
    assert "connection" in said(allow_ranges=[whole]) and net.dialled == found[-1:]


def test_a_named_range_adds_to_the_scope_and_covers_a_proxy(server, net):
    net.answers, named = [["127.0.0.1"], ["100.64.0.1"]], {"allow_ranges": ["100.64.0.1"]}
    assert send(server, "openai", "Hi", base_url=net.url, **named).text == "Hi"
    assert "allow_ranges" in str(failure_of(server, "openai", "", proxy="http://proxy.test:3128").detail)
    failure_of(server, "openai", "", proxy="http://proxy.test:3128", **named)
    assert net.dialled == ["127.0.0.1", "100.64.0.1"]


@pytest.mark.parametrize("named", ["0.0.0.0/0", "169.254.0.0/16", "100.0.0.0/8", "10.0.0.0/8", "::/0", "tailscale"])
def test_no_other_range_can_be_named(rebut, named):
    configure({"main": {"preset": "openai", "allow_ranges": [named]}})
    one_sentence(rebut("allow", "main"), "allow_ranges", "198.18.0.0/15")


@pytest.mark.parametrize(
    ("variables", "offer"),
    [
        ({"HTTPS_PROXY": "proxy.test:3128"}, '`proxy = "http://proxy.test:3128"`'),
        ({"all_proxy": "socks5h://proxy.test:7890"}, "HTTP port"),
        ({"https_proxy": "http://proxy.test:3128", "NO_PROXY": "localhost,.test"}, None),
        ({"HTTP_PROXY": "http://proxy.test:3128"}, None),
    ],
)
def test_init_and_a_failed_review_offer_the_environment_s_proxy(rebut, branch, net, monkeypatch, variables, offer):
    monkeypatch.setattr("rebut.llm.recorder.time", SimpleNamespace(sleep=lambda seconds: None))
    for name, value in (variables | {"OPENAI_API_KEY": "key-of-the-test"}).items():
        monkeypatch.setenv(name, value)
    branch.write({"app.py": BUGGY})
    configure()
    notices = rebut("init", "--preset", "openai", "--base-url", "https://models.test/v1", "--format=json").json[
        "notices"
    ]
    for said in (" ".join(notices), rebut.review("--allow", "openai")["reasons"][0]):
        assert offer in said if offer else "proxy" not in said
    assert net.dialled == []


def test_a_service_that_refuses_the_region_gets_the_offer_too(server, net, monkeypatch):
    monkeypatch.setattr("rebut.net.http.scope_of", lambda address: "public")
    monkeypatch.setenv("HTTP_PROXY", "http://proxy.test:3128")
    failure = failure_of(server, "anthropic", Stream("Request not allowed", status=403), network="public")
    assert 'proxy = "http://proxy.test:3128"' in str(failure.detail)


@given(st.ip_addresses(v=4))
def test_no_ipv6_wrapping_of_an_ipv4_address_fits(ip):
    six_to_four = f"2002:{int(ip) >> 16:x}:{int(ip) & 0xFFFF:x}::1"
    assert {scope_of(form) for form in (f"::ffff:{ip}", f"64:ff9b::{ip}", six_to_four)} == {None}


def test_only_the_addresses_that_fit_are_tried_in_turn(server, net):
    net.answers = [["192.0.2.1", "10.0.0.1", "::1", "127.0.0.1"]]
    assert send(server, "openai", "Hi", base_url=net.url).text == "Hi"
    assert net.dialled == ["::1", "127.0.0.1"]
    assert server.requests[0]["headers"]["Host"] == f"models.test:{server.port}"


def test_a_name_that_moves_between_look_ups_is_not_followed(server, net):
    net.answers = [["127.0.0.1"], ["192.0.2.1"]]
    assert send(server, "openai", "Hi", base_url=net.url).text == "Hi"
    assert "no provider may" in str(failure_of(server, "openai", "Hi", base_url=net.url).detail)
    assert net.dialled == ["127.0.0.1"]


def test_a_name_that_does_not_exist_is_a_broken_connection(server, net):
    assert failure_of(server, "openai", "", base_url=net.url).kind == "connection"


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(server, net, status):
    moved = Stream(status=status, headers={"Location": f"http://127.0.0.1:{server.port}/v2/chat/completions"})
    assert "redirect" in str(failure_of(server, "openai", [moved, "Hi"]).detail)
    assert len(server.requests) == 1


def test_a_proxy_in_the_environment_is_ignored(server, net, monkeypatch):
    proxy = Model()
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.port}")
    assert send(server, "openai", "Hi").text == "Hi"
    assert (server.requests[0]["path"], proxy.requests) == ("/v1/chat/completions", [])
    proxy.close()


def test_a_configured_proxy_is_used_and_looks_up_the_name(server, net):
    net.answers = [["::1", "127.0.0.1"], ["192.0.2.1"]]
    settings = {"network": "public", "proxy": f"http://me:word@proxy.test:{server.port}"}
    assert send(server, "openai", "Hi", base_url="http://models.test/v1", **settings).text == "Hi"
    (request,) = server.requests
    assert request["path"] == "http://models.test/v1/chat/completions" and "Proxy-Authorization" in request["headers"]
    assert "no provider may" in str(
        failure_of(server, "openai", "", base_url="http://models.test/v1", **settings).detail
    )
    assert net.dialled == ["127.0.0.1"]


def test_a_proxy_does_not_open_the_way_to_an_address_out_of_scope(server, net):
    failure = failure_of(server, "openai", "", network="public", proxy=f"http://127.0.0.1:{server.port}")
    assert "not public" in str(failure.detail) and net.dialled == []


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"])
def test_an_authority_of_this_machine_is_trusted_and_a_stranger_is_not(tmp_path, monkeypatch, variable):
    monkeypatch.setenv("CURL_CA_BUNDLE", str(tmp_path / "gone.pem"))
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=shop")
    now = datetime.now(UTC)
    made = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    made = made.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
    pem = tmp_path / "shop.pem"
    pem.write_bytes(
        made.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM)
        + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with closing(Model(tls=context)) as model:
        url = f"https://127.0.0.1:{model.port}/v1"
        said = str(failure_of(model, "openai", "Hello", base_url=url).detail)
        assert "CERTIFICATE_VERIFY_FAILED" in said and "SSL_CERT_FILE" in said
        monkeypatch.setenv(variable, str(pem))
        assert send(model, "openai", "Hello", base_url=url).text == "Hello"
