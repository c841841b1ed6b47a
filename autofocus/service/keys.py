"""CURVE keys, which encrypt both sockets and admit only the clients that the daemon lists.

The daemon's folder holds `daemon.key_secret`, and a folder for each client under `clients/`.
A client's folder holds `client.key_secret` and the public `daemon.key`.
"""

import shutil
from pathlib import Path

import zmq
import zmq.auth
from platformdirs import user_config_path
from zmq.auth.thread import ThreadAuthenticator
from zmq.utils import z85

from autofocus.errors import BadInput

_KEY_CHARACTERS = 40


class MissingKeys(BadInput):
    code = "missing_keys"


def default_keys_folder() -> Path:
    return user_config_path("autofocus") / "keys"


def make_keys(folder: Path, client: str) -> Path:
    """Add a client, and the daemon's own keys if they are missing. Returns the client's folder."""
    if Path(client).name != client or client.startswith(".") or not client:
        raise BadInput(f"{client!r} cannot name a client. Use a plain name, such as laptop.")
    client_folder = folder / "clients" / client
    if client_folder.exists():
        raise BadInput(f"{client_folder} already holds keys. Name another client, or delete it.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (folder / "daemon.key_secret").exists():
        _make_pair(folder, "daemon")
    client_folder.mkdir(mode=0o700, parents=True)
    _make_pair(client_folder, "client")
    shutil.copy(folder / "daemon.key", client_folder)
    return client_folder


def _make_pair(folder: Path, name: str) -> None:
    # Made first, so that the secret is never readable by others, even for an instant.
    (folder / f"{name}.key_secret").touch(mode=0o600)
    zmq.auth.create_certificates(folder, name)


def _read_pair(path: Path) -> tuple[bytes, bytes]:
    """The public and secret keys. A public file gives its key twice."""
    try:
        public, secret = zmq.auth.load_certificate(path)
        pair = public, (secret or b"") if path.suffix == ".key_secret" else public
        if all(len(key) == _KEY_CHARACTERS and z85.decode(key) for key in pair):
            return pair
    except (OSError, ValueError, KeyError, IndexError):
        pass
    raise MissingKeys(
        f"{path} is missing or holds no key. An address beyond this machine needs keys: run "
        "`autofocus keys` on the daemon's machine, and give each end its folder with --keys."
    )


class ClientKeys:
    def __init__(self, folder: Path | None) -> None:
        folder = folder or default_keys_folder()
        self._own = _read_pair(folder / "client.key_secret")
        self._daemon, _ = _read_pair(folder / "daemon.key")

    def secure(self, socket: zmq.Socket[bytes]) -> None:
        socket.curve_publickey, socket.curve_secretkey = self._own
        socket.curve_serverkey = self._daemon


class DaemonKeys:
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder or default_keys_folder()
        self._own = _read_pair(self._folder / "daemon.key_secret")

    def guard(self, context: zmq.Context[zmq.Socket[bytes]]) -> ThreadAuthenticator:
        """Start checking every client that connects to a secured socket of `context`."""
        authenticator = ThreadAuthenticator(context)
        authenticator.start()
        authenticator.configure_curve_callback("*", self)
        return authenticator

    def secure(self, socket: zmq.Socket[bytes]) -> None:
        socket.curve_publickey, socket.curve_secretkey = self._own
        socket.curve_server = True

    def callback(self, _domain: str, key: bytes) -> bool:
        """Whether to admit a client. Read afresh, so that deleting its folder shuts it out."""
        return any(key in path.read_bytes() for path in self._folder.glob("clients/*/client.key"))
