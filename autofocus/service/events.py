"""One stream of events, shared by the PUB socket, the web page and the recorder."""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from autofocus.plain import to_json

TOPICS = (
    "camera",
    "estimate",
    "frame",
    "magnify",
    "move",
    "photo",
    "reply",
    "request",
    "run_ended",
    "run_started",
    "search",
    "state",
)


@dataclass(frozen=True)
class Event:
    topic: str
    body: dict[str, Any]
    """Holds `event`, the topic again, and `time`, in Unix seconds."""
    jpeg: bytes | None = None

    @cached_property
    def json(self) -> bytes:
        return to_json(self.body)


@dataclass(frozen=True, eq=False)
class Subscription:
    listener: Callable[[Event], None]
    topics: frozenset[str]
    keeps_awake: bool


class EventHub:
    """Listeners are called on the publisher's thread, so they must neither block nor raise."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._subscriptions: tuple[Subscription, ...] = ()

    def subscribe(
        self,
        listener: Callable[[Event], None],
        topics: Iterable[str] = TOPICS,
        *,
        keeps_awake: bool = True,
    ) -> Callable[[], None]:
        """Returns what unsubscribes. Live View stays on for listeners to frames or estimates."""
        subscription = Subscription(listener, frozenset(topics), keeps_awake)
        with self._lock:
            self._subscriptions += (subscription,)

        def unsubscribe() -> None:
            with self._lock:
                self._subscriptions = tuple(s for s in self._subscriptions if s is not subscription)

        return unsubscribe

    def wants(self, topic: str) -> bool:
        return any(topic in subscription.topics for subscription in self._subscriptions)

    @property
    def has_viewers(self) -> bool:
        return any(s.keeps_awake and s.topics & {"frame", "estimate"} for s in self._subscriptions)

    def publish(self, topic: str, body: dict[str, Any], jpeg: bytes | None = None) -> None:
        event = Event(topic, {"event": topic, "time": round(time.time(), 4), **body}, jpeg)
        for subscription in self._subscriptions:
            if topic in subscription.topics:
                subscription.listener(event)
