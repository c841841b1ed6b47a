"""Carrying the daemon's events from the camera's thread to viewers of any speed."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from aiohttp import web

from autofocus.control.routine import Moved
from autofocus.service.events import Event, EventHub
from autofocus.service.web.marks import Marks

MOST_VIEWERS = 32
PICTURES = frozenset({"frame", "estimate"})
"""These keep Live View on, so they are asked for only while somebody views them."""
NEWS = frozenset({"state", "move", "magnify", "run_ended", "search", "photo"})


class Viewer:
    """Holds the newest event of each topic, so a slow viewer skips and builds no backlog."""

    def __init__(self, topics: frozenset[str]) -> None:
        self.topics = topics
        self._unsent: dict[str, Event] = {}
        self._arrival = asyncio.Event()

    def offer(self, event: Event) -> None:
        if event.topic in self.topics:
            self._unsent.pop(event.topic, None)  # keeps them in order of arrival
            self._unsent[event.topic] = event
            self._arrival.set()

    async def take(self) -> list[Event]:
        await self._arrival.wait()
        self._arrival.clear()
        events, self._unsent = list(self._unsent.values()), {}
        return events


class Feed:
    """Lives on the web server's event loop. An event costs the camera's thread one wake-up call."""

    def __init__(self, events: EventHub) -> None:
        self.last_search: Event | None = None
        self.last_photo: Event | None = None
        self._events, self._loop = events, asyncio.get_running_loop()
        self._viewers: set[Viewer] = set()
        self._marks, self._magnified = Marks(), False
        self._is_estimating = False
        self._stop_pictures: Callable[[], None] = lambda: None
        self._stop_news = events.subscribe(self._hand_over, NEWS)

    def close(self) -> None:
        self._stop_news()
        self._stop_pictures()

    @contextmanager
    def viewer(self, topics: Iterable[str]) -> Iterator[Viewer]:
        if len(self._viewers) >= MOST_VIEWERS:
            raise web.HTTPServiceUnavailable(text=f"{MOST_VIEWERS} viewers are watching already.")
        viewer = Viewer(frozenset(topics))
        self._viewers.add(viewer)
        self._order_pictures()
        try:
            yield viewer
        finally:
            self._viewers.remove(viewer)
            self._order_pictures()

    def _order_pictures(self) -> None:
        wanted = {topic for viewer in self._viewers for topic in viewer.topics & PICTURES}
        if not self._is_estimating:
            self._marks = Marks()  # anything may have happened unseen
        self._is_estimating = "estimate" in wanted
        stop_earlier = self._stop_pictures
        self._stop_pictures = self._events.subscribe(self._hand_over, wanted)
        stop_earlier()

    def _hand_over(self, event: Event) -> None:
        with suppress(RuntimeError):  # the loop may close while an event is being published
            self._loop.call_soon_threadsafe(self._deliver, event)

    def _deliver(self, event: Event) -> None:
        if event.topic == "run_ended" and event.body["kind"] == "continuous":
            return  # it only makes way for a request, and must not displace that one's result
        match event.topic:
            case "run_ended" | "search":
                self.last_search = event
            case "photo":
                self.last_photo = event
            case "state" if not event.body["connected"]:
                self._marks, self._magnified = Marks(), False
            case "move":
                self._follow(event.body["moved"])
            case "magnify":
                self._magnified = event.body["done"] and event.body["region"] is not None
            case "estimate" if self._magnified:
                return  # its tiles are not those of the whole view
            case "estimate":
                marks = self._marks.of(event.body)
                event = Event("estimate", {"event": "marks", "time": event.body["time"], **marks})
        for viewer in self._viewers:
            viewer.offer(event)

    def _follow(self, moved: Moved) -> None:
        if moved.hit_stop:
            self._marks = Marks()  # how far it went is unknown
        elif not moved.too_small:
            self._marks.moved(moved.steps)
