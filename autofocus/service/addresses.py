"""ZeroMQ addresses: the default one, and who can reach each."""

import os
import warnings
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

from platformdirs import user_runtime_path

from autofocus.errors import BadInput

# A Unix socket's path holds 103 bytes on macOS, and the events socket adds to it.
_LONGEST_PATH_BYTES = 100


@dataclass(frozen=True, slots=True)
class SocketFile:
    path: Path
    is_local = True

    def __str__(self) -> str:
        return f"ipc://{self.path}"


@dataclass(frozen=True, slots=True)
class TcpPort:
    """Port 0 asks for any free one."""

    host: str
    port: int

    @property
    def is_local(self) -> bool:
        try:
            return ip_address(self.host.strip("[]")).is_loopback
        except ValueError:
            return False

    def __str__(self) -> str:
        return f"tcp://{self.host}:{self.port}"


Address = SocketFile | TcpPort


def runtime_folder() -> Path:
    """Where this user's sockets and locks live. Nobody else may own or enter it."""
    with warnings.catch_warnings(action="ignore"):  # cron and containers set no XDG_RUNTIME_DIR
        folder = user_runtime_path("autofocus")
    for level in (folder.parent, folder):
        level.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise BadInput(f"{folder} belongs to another user. Set XDG_RUNTIME_DIR to your own folder.")
    folder.chmod(0o700)
    return folder


def parse_address(text: str | None) -> Address:
    """`None` means AUTOFOCUS_ADDRESS, or else the user's private socket."""
    text = text or os.environ.get("AUTOFOCUS_ADDRESS") or f"ipc://{runtime_folder()}/daemon"
    scheme, _, rest = str(text).strip().partition("://")
    host, _, port = rest.rpartition(":")
    # An abstract socket, named with @, has no permissions to keep other users out.
    if scheme == "ipc" and rest and rest[0] not in "@*":
        return _socket_file(Path(os.path.expanduser(rest)).absolute())  # noqa: PTH111 (never raises)
    if scheme == "tcp" and host and (number := _port_number(port)) is not None:
        return TcpPort("127.0.0.1" if host == "localhost" else host, number)
    raise BadInput(
        f"{text!r} is not an address. Give one such as tcp://127.0.0.1:5555 or ipc:///tmp/camera."
    )


def _port_number(text: str) -> int | None:
    if text == "*":
        return 0
    return int(text) if text.isdecimal() and len(text) <= 5 and int(text) < 2**16 else None


def _socket_file(path: Path) -> SocketFile:
    if len(bytes(path)) > _LONGEST_PATH_BYTES:
        raise BadInput(
            f"The socket's path {path} is over {_LONGEST_PATH_BYTES} bytes long. "
            "Give a shorter one with --address."
        )
    return SocketFile(path)


def events_beside(address: Address) -> Address:
    if isinstance(address, SocketFile):
        return SocketFile(Path(f"{address.path}.ev"))
    return TcpPort(address.host, 0)
