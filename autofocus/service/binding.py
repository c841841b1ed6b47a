"""Taking an address without robbing another daemon or destroying a file."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import zmq

from autofocus.errors import AutofocusError, BadInput
from autofocus.service.addresses import Address, SocketFile, TcpPort, runtime_folder


class AddressInUse(AutofocusError):
    code = "address_in_use"


@contextmanager
def bind(socket: zmq.Socket[bytes], address: Address) -> Iterator[Address]:
    """Yields the address, with the port filled in if any would do."""
    with ExitStack() as stack:
        try:
            if isinstance(address, SocketFile):
                _bind_file(socket, address, stack)
            else:
                address = _bind_port(socket, address, stack)
        except (OSError, zmq.ZMQError) as error:
            kind = AddressInUse if error.errno == zmq.EADDRINUSE else BadInput
            raise kind(
                f"Cannot listen at {address}: {os.strerror(error.errno or 0)}. "
                "Choose another with --address."
            ) from None
        yield address


def _bind_file(socket: zmq.Socket[bytes], address: SocketFile, stack: ExitStack) -> None:
    # ZeroMQ deletes whatever is at the path, be it a live daemon's socket or a document.
    path = address.path
    if path.exists() and not path.is_socket():
        raise BadInput(f"{path} exists and is not a socket. Choose another --address.")
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    stack.enter_context(_claim(Path(f"{path}.lock"), address))
    mask = os.umask(0o077)
    try:
        socket.bind(str(address))
    finally:
        os.umask(mask)
    stack.callback(path.unlink, missing_ok=True)


def _bind_port(socket: zmq.Socket[bytes], address: TcpPort, stack: ExitStack) -> TcpPort:
    socket.ipv6 = address.host.startswith("[")
    if address.port:
        lock = runtime_folder() / f"{address.host}-{address.port}.lock"
        stack.enter_context(_claim(lock, address))
    socket.bind(str(address))
    return TcpPort(address.host, int(socket.getsockopt_string(zmq.LAST_ENDPOINT).split(":")[-1]))


@contextmanager
def _claim(lock: Path, address: Address) -> Iterator[None]:
    """The system drops the lock however its holder dies, so a stale file is no obstacle."""
    with os.fdopen(os.open(lock, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), "r+") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise AddressInUse(
                f"Another autofocus daemon, process {file.read(20).strip()}, already serves "
                f"{address}. Use that one, stop it, or choose another --address."
            ) from None
        file.truncate()
        print(os.getpid(), file=file, flush=True)
        yield
