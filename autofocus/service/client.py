"""The Python end of the ZeroMQ protocol. It imports little, so that it starts at once."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import msgspec
import zmq

from autofocus.errors import AutofocusError, BadInput, CameraError, NoCamera, NoDaemon
from autofocus.plain import to_json
from autofocus.region import Region, Subject
from autofocus.service.addresses import Address, TcpPort, parse_address
from autofocus.service.requests import CameraRequest, Mode, parse_request, region_to_wire

if TYPE_CHECKING:
    from autofocus.service.keys import ClientKeys

_CONNECT_S = 1.5
_GRACE_S = 2.0
"""How long past its own time limit a reply may take before the daemon is given up."""
_POLL_MS = 200


class Reply(dict[str, Any]):
    """A message from the daemon, read as `reply["focused"]` or `reply.focused`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class Client:
    """Talks to a daemon. Threads may share one.

    A refusal is raised as an `AutofocusError` with the daemon's `code`. A focus run that fails is
    not a refusal: its reply has `focused` false. No request is ever sent twice.
    """

    def __init__(self, address: str | None = None, keys: Path | str | None = None) -> None:
        self._address = parse_address(address)
        self._keys: ClientKeys | None = None
        if keys or not self._address.is_local:
            from autofocus.service.keys import ClientKeys  # it brings asyncio, which is slow

            self._keys = ClientKeys(Path(keys) if keys else None)
        self._context = zmq.Context()
        self._idle_sockets: list[zmq.Socket[bytes]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._context.destroy(linger=0)

    def focus(
        self, region: Subject | None = None, timeout: float = 3.0, *, precise: bool = False
    ) -> Reply:
        return self.request("focus", region=_wire(region), timeout=timeout, precise=precise)

    def status(self) -> Reply:
        return self.request("status")

    def mode(self, mode: Mode, region: Subject | None = None) -> Reply:
        return self.request("mode", mode=mode, region=_wire(region))

    def pause(self, *, deferred: bool = False) -> Reply:
        return self.request("pause", deferred=deferred)

    def resume(self) -> Reply:
        return self.request("resume")

    def cancel(self) -> Reply:
        return self.request("cancel")

    def drive(self, steps: int) -> Reply:
        return self.request("drive", steps=steps)

    def capture(self, region: Subject | None = None, **options: Any) -> Reply:
        """`options` are the other fields of the `capture` request."""
        return self.request("capture", region=_wire(region), **options)

    def stack(self, region: Region = Region(0, 0, 1, 1), **options: Any) -> Reply:
        return self.request("stack", region=_wire(region), **options)

    def request(self, command: str, **fields: Any) -> Reply:
        """Send any command of the protocol, and wait for its reply."""
        message = to_json({"command": command, **fields})
        request = parse_request(message)
        limit_s = _GRACE_S + (request.timeout if isinstance(request, CameraRequest) else 0)
        reply = self._exchange(message, limit_s)
        if not reply["ok"]:
            raise _as_error(reply["error"])
        return reply

    def events(self, *topics: str) -> Iterator[Reply]:
        """Follow the topics, or all of them. A `frame` event holds its picture as `jpeg`."""
        address = parse_address(self.status().events)
        if isinstance(address, TcpPort) and isinstance(self._address, TcpPort):
            address = TcpPort(self._address.host, address.port)
        with self._connect(zmq.SUB, address) as socket:
            for topic in topics or [""]:
                socket.subscribe(topic)
            while True:
                if not socket.poll(int(1000 * _GRACE_S)):
                    self.status()  # tells a quiet daemon from a dead one
                    continue
                _, body, *picture = socket.recv_multipart()
                extra = {"jpeg": picture[0]} if picture else {}
                yield Reply(msgspec.json.decode(body), **extra)

    def _exchange(self, message: bytes, limit_s: float) -> Reply:
        if self._context.closed:
            raise NoDaemon("This Client has been closed. Make a new one.")
        try:
            socket = self._idle_sockets.pop()
        except IndexError:
            socket = self._connect(zmq.DEALER, self._address)
        try:
            self._send(socket, message)
            reply = self._receive(socket, limit_s)
        except BaseException:
            socket.close()  # or its late reply would answer the next request
            raise
        self._idle_sockets.append(socket)
        return reply

    def _connect(self, kind: int, address: Address) -> zmq.Socket[bytes]:
        socket = self._context.socket(kind)
        socket.linger = 0
        # Without this, a request would wait in a queue for some later daemon to act on.
        socket.immediate = True
        socket.sndtimeo = int(1000 * _CONNECT_S)
        socket.ipv6 = "[" in str(address)
        if self._keys:
            self._keys.secure(socket)
        try:
            socket.connect(str(address))
        except zmq.ZMQError as error:
            socket.close()
            raise BadInput(f"Cannot connect to {address}: {error}. Check the address.") from None
        return socket

    def _send(self, socket: zmq.Socket[bytes], message: bytes) -> None:
        try:
            socket.send_multipart([b"", message])
        except zmq.Again:
            keys = " If it uses keys, check --keys." if isinstance(self._address, TcpPort) else ""
            raise NoDaemon(
                f"No daemon answers at {self._address}. Start one with `autofocus serve`, "
                f"or give its --address.{keys}"
            ) from None

    def _receive(self, socket: zmq.Socket[bytes], limit_s: float) -> Reply:
        deadline_s = time.monotonic() + limit_s
        while not socket.poll(_POLL_MS):
            hung_up = not socket.poll(0, zmq.POLLIN | zmq.POLLOUT)
            if hung_up or time.monotonic() > deadline_s:
                raise NoDaemon(
                    f"The daemon at {self._address} stopped before it answered. "
                    "Read its log, and start it again."
                )
        try:
            reply = Reply(msgspec.json.decode(socket.recv_multipart()[-1], type=dict))
        except msgspec.DecodeError:
            reply = Reply()
        if "ok" not in reply:
            raise NoDaemon(f"Some other program answers at {self._address}. Check the address.")
        return reply


def _wire(subject: object) -> object:
    """Anything but a `Region` goes as it is, for the request's parser to take or refuse."""
    if isinstance(subject, Sequence) and not isinstance(subject, str):
        return list(map(_wire, subject))
    return region_to_wire(subject) if isinstance(subject, Region) else subject


def _as_error(described: dict[str, Any]) -> AutofocusError:
    kinds = {BadInput.exit_status: BadInput, CameraError.exit_status: CameraError}
    kind = kinds.get(described["exit_status"], AutofocusError)
    error = (NoCamera if described["code"] == NoCamera.code else kind)(described["message"])
    error.code = described["code"]
    return error
