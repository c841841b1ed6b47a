"""PTP/IP (CIPA DC-005) on loopback: packets, the handshake, and faults of the cable."""

import socket
import struct
import threading
import time
from contextlib import suppress
from enum import IntEnum
from typing import NoReturn

from autofocus.simulation.virtual.body import MODEL, Body
from autofocus.simulation.virtual.faults import Fault
from autofocus.simulation.virtual.ptp import Operation, Reply, Result

_HEADER = struct.Struct("<II")
_REQUEST = struct.Struct("<IHI")
_HOST_SENDS_DATA = 2
_LARGEST_PACKET_BYTES = 1 << 16
_SILENCE_POLL_S = 0.01
_HANDOVER_S = 0.2
_CUTS: dict[int, tuple[Fault, ...]] = {
    Operation.GET_FRAME: (Fault.UNPLUG_DURING_FRAME, Fault.RESET_DURING_FRAME),
    Operation.DRIVE_FOCUS: (Fault.UNPLUG_DURING_MOVE,),
    Operation.GET_OBJECT: (Fault.UNPLUG_DURING_DOWNLOAD,),
}


class Packet(IntEnum):
    COMMAND_HELLO = 1
    COMMAND_WELCOME = 2
    EVENT_HELLO = 3
    EVENT_WELCOME = 4
    REFUSAL = 5
    REQUEST = 6
    RESPONSE = 7
    START_DATA = 9
    END_DATA = 12


class Responder:
    """Serves one host at a time. Hold `lock` to touch the body from another thread."""

    def __init__(self, body: Body) -> None:
        self._body = body
        self.lock = threading.RLock()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._host: socket.socket | None = None
        self._seat = threading.Lock()
        threading.Thread(target=self._accept, daemon=True).start()

    def unplug(self) -> None:
        with self.lock:
            self._body.faults.inject(Fault.UNPLUGGED)
            self._body.live_view.running = False
            if self._host:
                with suppress(OSError):
                    self._host.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        while True:
            connection, _ = self._listener.accept()
            threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with connection, suppress(OSError, struct.error):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            kind, _ = _receive(connection)
            self._wait_out_silence(connection)
            if Fault.UNPLUGGED in self._body.faults:
                _reset_on_close(connection)
            elif kind == Packet.EVENT_HELLO:
                connection.sendall(_packet(Packet.EVENT_WELCOME))
                # Nikon events are polled, so this connection only has to stay open.
                _receive(connection)
            elif kind == Packet.COMMAND_HELLO:
                self._serve_host(connection)

    def _serve_host(self, connection: socket.socket) -> None:
        with self.lock:
            held = self._body.faults.strikes(Fault.HELD)
        # The last host may have hung up a moment ago, unnoticed so far.
        if held or not self._seat.acquire(timeout=_HANDOVER_S):
            connection.sendall(_packet(Packet.REFUSAL, struct.pack("<I", 1)))
            return
        self._host = connection
        try:
            name = f"{MODEL}\0".encode("utf-16-le")
            welcome = struct.pack(f"<I16x{len(name)}sI", 1, name, 0x10000)
            connection.sendall(_packet(Packet.COMMAND_WELCOME, welcome))
            while True:
                self._transact(connection)
        finally:
            self._host = None
            self._seat.release()

    def _transact(self, connection: socket.socket) -> None:
        _, request = _receive(connection)
        phase, code, transaction = _REQUEST.unpack_from(request)
        parameters = tuple(each for (each,) in struct.iter_unpack("<I", request[_REQUEST.size :]))
        data = _receive_data(connection) if phase == _HOST_SENDS_DATA else b""
        self._wait_out_silence(connection)
        faults = self._body.faults
        with self.lock:
            reply = self._body.answer(code, parameters, data)
            cut = next((fault for fault in _CUTS.get(code, ()) if faults.strikes(fault)), None)
            stalls = code == Operation.GET_FRAME and faults.strikes(Fault.STALL_DURING_FRAME)
        message = _reply(reply, transaction)
        if cut or stalls:
            connection.sendall(message[: len(message) // 2])
            message = message[len(message) // 2 :]
            if cut:
                self._cut(connection, cut)
            self._stall(connection)
        # One write, or Nagle's algorithm and delayed acknowledgement add 44 ms to each part.
        connection.sendall(message)
        if isinstance(reply, bytes):
            with self.lock:
                self._body.delivered(code)

    def _cut(self, connection: socket.socket, fault: Fault) -> NoReturn:
        if fault is Fault.RESET_DURING_FRAME:
            _reset_on_close(connection)
            self._host = None
        self.unplug()
        raise ConnectionAbortedError

    def _stall(self, connection: socket.socket) -> None:
        with self.lock:
            self._body.faults.inject(Fault.SILENT)
        self._wait_out_silence(connection)

    def _wait_out_silence(self, connection: socket.socket) -> None:
        while Fault.SILENT in self._body.faults:
            time.sleep(_SILENCE_POLL_S)
            with suppress(BlockingIOError):
                if not connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT):
                    raise ConnectionAbortedError


def _packet(kind: Packet, body: bytes = b"") -> bytes:
    return _HEADER.pack(_HEADER.size + len(body), kind) + body


def _reply(reply: Reply, transaction: int) -> bytes:
    if isinstance(reply, Result):
        return _packet(Packet.RESPONSE, struct.pack("<HI", reply, transaction))
    return (
        _packet(Packet.START_DATA, struct.pack("<IQ", transaction, len(reply)))
        + _packet(Packet.END_DATA, struct.pack("<I", transaction) + reply)
        + _reply(Result.OK, transaction)
    )


def _receive(connection: socket.socket) -> tuple[int, bytes]:
    length, kind = _HEADER.unpack(connection.recv(_HEADER.size, socket.MSG_WAITALL))
    if not _HEADER.size <= length <= _LARGEST_PACKET_BYTES:
        raise ConnectionAbortedError
    size = length - _HEADER.size
    return kind, connection.recv(size, socket.MSG_WAITALL) if size else b""


def _receive_data(connection: socket.socket) -> bytes:
    # The library writes a request and its data apart, and waits for each to be acknowledged.
    if hasattr(socket, "TCP_QUICKACK"):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
    _receive(connection)
    return _receive(connection)[1][4:]


def _reset_on_close(connection: socket.socket) -> None:
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
