import logging
import socket

import pytest

from autofocus.cli.main import main
from autofocus.errors import BadInput
from autofocus.service.settings import Settings
from autofocus.service.web.access import machine_name, stored_token, token_file
from autofocus.service.web.server import access_for
from tests.service.web.hosting import hosted

PATHS = ("", "static/live.js", "events", "stream.mjpg", "frame.jpg", "photo.jpg", "request")
DRIVE = '{"command": "drive", "steps": 100}'


def test_it_listens_on_loopback_and_answers_only_to_its_own_names(site):
    assert site.url.host == "127.0.0.1"
    for host in ("localhost:8080", "LOCALHOST", "127.0.0.1:1", "[::1]:8080"):
        assert site.status_of(Host=host) == 200
    foreign = ("site.example", "localhost.example", "127.0.0.1.example", "192.0.2.1")
    for host in (*foreign, "site.example@localhost", "localhost:x", ""):
        assert {site.status_of(path, Host=host) for path in PATHS} == {403}


def test_another_sites_page_can_neither_command_nor_watch(site):
    for origin in ("http://site.example", "null", "http://127.0.0.1:1", f"{site.url}.example"):
        assert site.status_of("request", DRIVE, Origin=origin) == 403
        assert {site.status_of(path, Origin=origin) for path in PATHS} == {403}
    assert site.rig.camera.moves == []
    assert site.status_of("request", DRIVE, Origin=str(site.url.origin())) == 200
    assert site.rig.camera.moves == [100]

    image = {"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "image"}
    assert site.status_of("stream.mjpg", **image) == 403
    assert site.status_of("stream.mjpg", **image, Referer="http://site.example/localhost") == 403
    assert site.status_of("stream.mjpg", **image, Referer="http://localhost:3000/") == 200
    with site.open(Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document") as followed_link:
        assert "frame-ancestors 'none'" in followed_link.headers["Content-Security-Policy"]


def test_every_address_needs_the_token_which_the_log_never_holds(caplog):
    caplog.set_level(logging.DEBUG)
    with hosted(web_token=True) as site:
        token = stored_token()
        assert site.ask("status")["web"].endswith(f"/{token}/")
        for root in ("/", f"/{token[:-1]}/", f"/{token}0/", "/%C3%A9/", f"/static/{token}/"):
            assert {site.status_of(root + path) for path in PATHS} == {403}
            assert site.status_of(f"{root}request", DRIVE) == 403
        assert site.rig.camera.moves == []
        assert site.status_of(f"/{token}") == 302
        for host in ("192.0.2.1:8080", f"{machine_name()}.local"):
            assert site.status_of(Host=host) == 200
        assert site.status_of(Host="site.example") == 403
        assert site.status_of(Origin="http://site.example") == 403
        assert site.status_of("frame.jpg", Sec_Fetch_Site="cross-site") == 200
    assert "The live page is at" in caplog.text
    assert token not in caplog.text


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "booth.example", "0"])
def test_any_address_but_loopback_gets_a_token(host):
    assert access_for(Settings(web_host=host)).token == stored_token()


def test_loopback_gets_a_token_only_if_the_sockets_have_keys():
    for host in ("127.0.0.1", "localhost", "::1"):
        assert access_for(Settings(web_host=host)).token is None
    assert access_for(Settings(keys="keys")).token


def test_the_token_is_private_kept_and_never_weak():
    assert stored_token() == stored_token()
    assert token_file().stat().st_mode & 0o077 == 0
    token_file().write_bytes(b"my-own-long-token_1\r\n")
    assert stored_token() == "my-own-long-token_1"
    for weak in (b"", b"1234", b"long-enough-but/../no", "sixteen-letters-here".encode("utf-16")):
        token_file().write_bytes(weak)
        with pytest.raises(BadInput, match="Delete it"):
            stored_token()


def test_no_path_leaves_the_static_folder(site):
    for path in ("static/../access.py", "static/..%2Faccess.py", "static/", "static/%00"):
        assert site.status_of(path) in (403, 404)


def test_what_is_not_http_is_refused_without_a_traceback(site, caplog):
    with socket.create_connection((site.url.host, site.url.port)) as link:
        link.sendall(b"\x16\x03\x01 hello\r\n\r\n")
        assert b"400" in link.recv(100)
    assert "Traceback" not in caplog.text


def test_a_port_in_use_is_named(site, capsys):
    assert main(["serve", "--camera", "sim", "--web", str(site.url.port)]) == 1
    assert f"Port {site.url.port} is in use" in capsys.readouterr().err


def test_a_host_with_no_port_is_not_silently_ignored(capsys):
    assert main(["serve", "--camera", "webcam", "--web-token"]) == 2
    assert "Add --web" in capsys.readouterr().err
