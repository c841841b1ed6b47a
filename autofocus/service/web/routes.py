"""What each address of the live page answers."""

import asyncio
from pathlib import Path
from typing import Annotated, Protocol

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from autofocus.camera.sweep import JPEG_SUFFIXES
from autofocus.errors import AutofocusError, BadInput, NoCamera
from autofocus.plain import to_json
from autofocus.service.daemon import Daemon
from autofocus.service.events import Event
from autofocus.service.replies import Message, refusal
from autofocus.service.requests import LARGEST_REQUEST_BYTES
from autofocus.service.web import streams
from autofocus.service.web.access import Access
from autofocus.service.web.assets import STATIC
from autofocus.service.web.feed import NEWS, PICTURES, Feed

_FRAME_WAIT_S = 10.0
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Stage(Protocol):
    """A simulator, whose subject the page can move."""

    def subject_dioptres(self) -> float: ...

    def move_subject(self, dioptres: float) -> None: ...


class _SubjectMove(msgspec.Struct, forbid_unknown_fields=True):
    dioptres: Annotated[float, msgspec.Meta(ge=0, le=5)]


def build_app(daemon: Daemon, feed: Feed, access: Access, stage: Stage | None) -> web.Application:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        access.check(request)
        if f"{request.path}/" == access.root:
            raise web.HTTPFound(access.root)
        try:
            return await handler(request)
        except AutofocusError as error:
            return _reply(refusal(error))

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)

    site, root = _Site(daemon, feed, stage), access.root
    app = web.Application(middlewares=[guard])
    app.on_response_prepare.append(add_headers)
    app.add_routes(
        [
            web.get(root, site.page),
            web.static(f"{root}static", STATIC),
            web.post(f"{root}request", site.request),
            web.post(f"{root}subject", site.move_subject),
            web.get(f"{root}events", site.events, allow_head=False),
            web.get(f"{root}stream.mjpg", site.stream, allow_head=False),
            web.get(f"{root}frame.jpg", site.frame),
            web.get(f"{root}photo.jpg", site.photo),
        ]
    )
    return app


class _Site:
    def __init__(self, daemon: Daemon, feed: Feed, stage: Stage | None) -> None:
        self._daemon, self._feed, self._stage = daemon, feed, stage

    async def page(self, _: web.Request) -> web.StreamResponse:
        return web.FileResponse(STATIC / "live.html")

    async def request(self, request: web.Request) -> web.StreamResponse:
        """The dispatcher behind ZeroMQ, and so the same commands."""
        return _reply(await asyncio.wrap_future(self._daemon.submit(await _body(request))))

    async def move_subject(self, request: web.Request) -> web.StreamResponse:
        if self._stage is None:
            raise BadInput("Only a simulated subject can be moved. Serve with --camera virtual.")
        try:
            move = msgspec.json.decode(await _body(request), type=_SubjectMove)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise BadInput('Send {"dioptres": 1.5}, with a number from 0 to 5.') from None
        await asyncio.to_thread(self._stage.move_subject, move.dioptres)
        return _reply({"ok": True})

    async def events(self, request: web.Request) -> web.StreamResponse:
        dioptres = await asyncio.to_thread(self._stage.subject_dioptres) if self._stage else None
        with self._feed.viewer({"subject", *NEWS, *PICTURES}) as viewer:
            viewer.offer(Event("state", {**self._daemon.status(), "event": "state"}))
            viewer.offer(Event("subject", {"event": "subject", "dioptres": dioptres}))
            for event in filter(None, (self._feed.last_search, self._feed.last_photo)):
                viewer.offer(event)
            return await streams.send_events(request, viewer)

    async def stream(self, request: web.Request) -> web.StreamResponse:
        with self._feed.viewer(["frame"]) as viewer:
            return await streams.send_mjpeg(request, viewer)

    async def frame(self, _: web.Request) -> web.StreamResponse:
        with self._feed.viewer(["frame"]) as viewer:
            try:
                jpeg = await asyncio.wait_for(streams.next_jpeg(viewer), _FRAME_WAIT_S)
            except TimeoutError:
                problem = self._daemon.status()["problem"]
                cause = problem["message"] if problem else "The camera is occupied. Try again."
                raise NoCamera(f"No frame came. {cause}") from None
        return web.Response(body=jpeg, content_type="image/jpeg")

    async def photo(self, _: web.Request) -> web.StreamResponse:
        """The newest photograph. The daemon names the file; a request never does."""
        event = self._feed.last_photo
        for path in map(Path, event.body["files"] if event else ()):
            if path.suffix.lower() in JPEG_SUFFIXES:
                return web.FileResponse(path)
        raise web.HTTPNotFound(text="No photograph has been taken, or the last had no JPEG.")


async def _body(request: web.Request) -> bytes:
    """Reads just past the limit, so that the parser can give its own refusal."""
    try:
        return await request.content.readexactly(LARGEST_REQUEST_BYTES + 1)
    except asyncio.IncompleteReadError as end:
        return end.partial


def _reply(message: Message) -> web.Response:
    """A refusal has an error status too, so that `curl --fail` notices it."""
    status = 200
    if not message["ok"]:
        status = 400 if message["error"]["exit_status"] == BadInput.exit_status else 503
    return web.Response(body=to_json(message), status=status, content_type="application/json")
