"""The daemon's ZeroMQ end: a ROUTER for requests and a publisher for events, on one thread."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from socket import socketpair
from typing import Self

import zmq

from autofocus.plain import to_json
from autofocus.service.addresses import Address, events_beside
from autofocus.service.binding import bind
from autofocus.service.daemon import Daemon
from autofocus.service.events import TOPICS, Event
from autofocus.service.keys import DaemonKeys
from autofocus.service.replies import Message

_LARGEST_MESSAGE_BYTES = 2**24
"""Up to here an oversized request gets a reply. Beyond, ZeroMQ hangs up before storing it."""
_QUEUED_EVENTS = 64
_REQUEST_PAUSE_S = 0.0005
"""Rest after each request, so that a flood cannot take the interpreter from the camera loop."""


class Server:
    """Binds on entry. Addresses beyond loopback are the caller's to pair with `keys`."""

    def __init__(
        self,
        daemon: Daemon,
        address: Address,
        events_address: Address | None = None,
        keys: DaemonKeys | None = None,
    ) -> None:
        self._daemon, self._keys = daemon, keys
        self.address = address
        self.events_address = events_address or events_beside(address)
        self._replies: deque[list[bytes]] = deque()
        self._events: deque[Event] = deque(maxlen=_QUEUED_EVENTS)
        self._subscriptions: dict[str, Callable[[], None]] = {}
        self._prefixes: set[bytes] = set()
        self._stopping = False

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._open_sockets(stack)
            self._daemon.facts.update(
                address=str(self.address), events=str(self.events_address), pid=os.getpid()
            )
            thread = threading.Thread(target=self._serve, name="zeromq", daemon=True)
            thread.start()
            stack.callback(self._stop, thread)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _open_sockets(self, stack: ExitStack) -> None:
        context = stack.enter_context(zmq.Context())
        context.linger = 0
        self._alarm, self._bell = map(stack.enter_context, socketpair())
        self._bell.setblocking(False)
        if self._keys:
            stack.callback(self._keys.guard(context).stop)
        self._router = stack.enter_context(context.socket(zmq.ROUTER))
        self._router.maxmsgsize, self._router.rcvhwm = _LARGEST_MESSAGE_BYTES, 4
        self._router.linger = 500  # for the last replies
        # An XPUB is a PUB that reports its subscribers, so unwanted events need not be made.
        self._publisher = stack.enter_context(context.socket(zmq.XPUB))
        self._publisher.maxmsgsize, self._publisher.sndhwm = 1024, _QUEUED_EVENTS
        if self._keys:
            self._keys.secure(self._router)
            self._keys.secure(self._publisher)
        self.address = stack.enter_context(bind(self._router, self.address))
        self.events_address = stack.enter_context(bind(self._publisher, self.events_address))

    def _stop(self, thread: threading.Thread) -> None:
        self._stopping = True
        self._ring()
        thread.join()
        for unsubscribe in self._subscriptions.values():
            unsubscribe()

    def _serve(self) -> None:
        poller = zmq.Poller()
        for source in (self._router, self._publisher, self._alarm.fileno()):
            poller.register(source, zmq.POLLIN)
        while not self._stopping:
            ready = dict(poller.poll())
            if self._alarm.fileno() in ready:
                self._alarm.recv(4096)
            if self._publisher in ready:
                self._note_subscription(self._publisher.recv_multipart()[0])
            if self._router in ready:
                self._accept_request()
            self._send_queued()
            if self._router in ready:
                time.sleep(_REQUEST_PAUSE_S)
        self._send_queued()

    def _accept_request(self) -> None:
        parts = self._router.recv_multipart()
        # The envelope ends at an empty part. A bare DEALER may send none.
        length = parts.index(b"", 1) + 1 if b"" in parts[1:-1] else 1
        envelope, message = parts[:length], b"".join(parts[length:])

        def queue_reply(reply: Future[Message]) -> None:
            self._replies.append([*envelope, to_json(reply.result())])
            self._ring()

        self._daemon.submit(message).add_done_callback(queue_reply)

    def _send_queued(self) -> None:
        # Neither kind of socket blocks: each drops what a peer is too slow to take.
        while self._replies:
            self._router.send_multipart(self._replies.popleft())
        while self._events:
            event = self._events.popleft()
            picture = [event.jpeg] if event.jpeg else []
            self._publisher.send_multipart([event.topic.encode(), event.json, *picture])

    def _note_subscription(self, notice: bytes) -> None:
        """A notice is 1 for a prefix's first subscriber or 0 for its last, then the prefix."""
        prefix = notice[1:]
        if notice[:1] == b"\x01" and any(topic.encode().startswith(prefix) for topic in TOPICS):
            self._prefixes.add(prefix)
        elif notice[:1] == b"\x00":
            self._prefixes.discard(prefix)
        for topic in TOPICS:
            wanted = topic.encode().startswith(tuple(self._prefixes))
            if wanted and topic not in self._subscriptions:
                self._subscriptions[topic] = self._daemon.events.subscribe(self._queue, [topic])
            elif not wanted and topic in self._subscriptions:
                self._subscriptions.pop(topic)()

    def _queue(self, event: Event) -> None:
        self._events.append(event)
        self._ring()

    def _ring(self) -> None:
        with suppress(OSError):  # a full bell is already ringing, and a closed one needs none
            self._bell.send(b"!")
