import os
import shutil
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
import zmq

import autofocus as af
from autofocus.errors import BadInput, NoCamera, NoDaemon
from autofocus.service import client as client_module
from autofocus.service.addresses import parse_address
from autofocus.service.binding import AddressInUse
from autofocus.service.keys import ClientKeys, DaemonKeys, MissingKeys, make_keys
from autofocus.service.server import Server
from tests.service.rig import PATIENCE_S, wait_for

ANY_PORT = "tcp://127.0.0.1:*"


def serving(rig, address=None, keys=None):
    return Server(rig.daemon, parse_address(address), keys=keys)


@contextmanager
def bare(kind, address, keys=None):
    with zmq.Context() as context, context.socket(kind) as connection:
        connection.linger, connection.rcvtimeo = 0, 1000 * PATIENCE_S
        if keys:
            ClientKeys(keys).secure(connection)
        connection.connect(str(address))
        yield connection


@contextmanager
def impatient():
    """For connections that must fail, which takes the whole wait."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(client_module, "_CONNECT_S", 0.2)
        yield


def test_a_bare_req_socket_is_a_full_client(rig):
    with serving(rig, ANY_PORT) as server, bare(zmq.REQ, server.address) as connection:
        for junk in ([b"{"], [b"\xff" * 2_000_000], [b"two", b"parts"]):
            connection.send_multipart(junk)
            assert connection.recv_json()["error"]["code"] == "bad_request"
        assert rig.camera.moves == []
        connection.send_json({"command": "focus", "region": [0.4, 0.35, 0.2, 0.3], "timeout": 60})
        assert connection.recv_json()["focused"]
        connection.send_json({"command": "status"})
        expected = {"connected": True, "lens_measured": True, "mode": "single", "state": "focused"}
        assert expected.items() <= connection.recv_json().items()


def test_the_client_focuses_listens_and_raises_refusals(rig):
    with serving(rig), af.Client() as client:
        assert client.focus(af.Region(), timeout=PATIENCE_S).focused
        assert next(client.events("frame")).jpeg.startswith(b"\xff\xd8")
        wait_for(lambda: not rig.daemon.events.has_viewers)
        rig.camera.plugged = False
        with pytest.raises(NoCamera, match="Plug it in"):
            client.focus(timeout=PATIENCE_S)


def test_a_misused_client_says_what_is_wrong():
    with pytest.raises(BadInput, match="not an address"):
        af.Client(5555)
    with af.Client() as client:
        pass
    with pytest.raises(NoDaemon, match="closed"):
        client.status()


def test_each_of_many_clients_gets_its_own_reply(rig):
    moves = list(range(-100, -900, -100))
    with serving(rig), af.Client() as client, ThreadPoolExecutor(8) as pool:
        rig.camera.hang()
        replies = pool.map(client.drive, moves)
        wait_for(lambda: client.status().waiting == len(moves))
        rig.camera.gate.set()
        assert [reply.steps for reply in replies] == moves
    assert sorted(rig.camera.moves) == sorted(moves)


def test_a_stalled_subscriber_and_a_deaf_flood_stop_nobody(rig):
    with (
        serving(rig) as server,
        bare(zmq.SUB, server.events_address) as stalled,
        bare(zmq.DEALER, server.address) as flood,
        af.Client() as client,
    ):
        stalled.subscribe(b"")
        for _ in range(900):
            flood.send_multipart([b"", b"junk"])
        rig.await_frames(100)
        assert client.focus(timeout=PATIENCE_S).focused


def test_a_request_to_nobody_is_not_kept_for_a_later_daemon(rig):
    with af.Client() as client:
        with impatient(), pytest.raises(NoDaemon, match="autofocus serve"):
            client.drive(500)
        with serving(rig):
            client.drive(-100)
    assert rig.camera.moves == [-100]


def test_a_daemon_that_goes_away_ends_the_wait(rig):
    with af.Client() as client, ThreadPoolExecutor(1) as pool:
        with serving(rig):
            rig.camera.hang()
            waiting = pool.submit(client.focus, timeout=10 * PATIENCE_S)
            rig.await_status(waiting=1)
        assert isinstance(waiting.exception(PATIENCE_S), NoDaemon)


def test_only_the_user_can_open_the_sockets(rig, private_home):
    with serving(rig, f"ipc://{private_home}/s") as server:
        for address in (server.address, server.events_address):
            assert stat.S_IMODE(address.path.stat().st_mode) & 0o077 == 0
    assert not server.address.path.exists()


def test_a_second_daemon_names_the_first_and_leaves_it_serving(rig):
    with serving(rig), af.Client() as client:
        with pytest.raises(AddressInUse, match=f"process {os.getpid()}"), serving(rig):
            pass
        assert client.status().ok


def test_a_stale_socket_is_replaced_but_a_document_is_not(rig, private_home):
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(private_home / "s"))
    with serving(rig, f"ipc://{private_home}/s") as server, af.Client(str(server.address)) as c:
        assert c.status().ok
    (private_home / "notes").write_text("mine")
    with pytest.raises(BadInput, match="not a socket"), serving(rig, f"ipc://{private_home}/notes"):
        pass
    assert (private_home / "notes").read_text() == "mine"


@pytest.mark.parametrize(
    "text", ["5555", "udp://a:1", "tcp://a", "tcp://a:99999", "ipc://@a", "ipc://" + "a" * 200]
)
def test_unusable_addresses_are_refused(text):
    with pytest.raises(BadInput):
        parse_address(text)


@pytest.mark.parametrize(
    ("host", "local"),
    [("127.0.0.1", True), ("localhost", True), ("[::1]", True)]
    + [(host, False) for host in ("*", "0.0.0.0", "[::]", "eth0", "127.0.0.1.example")],
)
def test_only_loopback_counts_as_local(host, local):
    assert parse_address(f"tcp://{host}:5555").is_local == local


def test_keys_guard_both_sockets(rig, tmp_path):
    friend, former = (make_keys(tmp_path / "keys", name) for name in ("friend", "former"))
    revoked = shutil.move(former, tmp_path)
    assert all(path.stat().st_mode & 0o077 == 0 for path in tmp_path.rglob("*.key_secret"))
    with serving(rig, ANY_PORT, DaemonKeys(tmp_path / "keys")) as server:
        for keys in (None, revoked):
            with (
                bare(zmq.SUB, server.events_address, keys and tmp_path / "former") as outsider,
                af.Client(str(server.address), keys) as client,
            ):
                outsider.subscribe(b"")
                with impatient(), pytest.raises(NoDaemon, match="--keys"):
                    client.drive(500)
                with af.Client(str(server.address), friend) as client:
                    assert next(client.events("frame")).jpeg
                assert not outsider.poll(0)
    assert rig.camera.moves == []


def test_keys_are_never_replaced_and_bad_ones_are_named(tmp_path):
    folder = make_keys(tmp_path, "laptop")
    with pytest.raises(BadInput, match="already holds keys"):
        make_keys(tmp_path, "laptop")
    (folder / "daemon.key").write_text('public-key = "short"')
    with pytest.raises(MissingKeys, match=r"daemon\.key"):
        ClientKeys(folder)


def test_the_python_example_of_the_protocol_page(rig, capsys):
    page = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text()
    example = page.split("```python notest\n")[1].split("```")[0]
    with serving(rig, ANY_PORT) as server:
        assert rig.focus()["focused"]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(af.Client.focus, "__defaults__", (None, PATIENCE_S))
            exec(example.replace("tcp://127.0.0.1:5555", str(server.address)), {})
    assert "photo_0001.jpg" in capsys.readouterr().out
