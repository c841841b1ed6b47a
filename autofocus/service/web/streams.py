"""The responses that last: the page's WebSocket, and MJPEG."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from aiohttp import web

from autofocus.service.web.feed import Viewer

STALL_LIMIT_S = 30.0
"""A viewer that takes nothing for this long is dropped, or it would keep Live View on for ever."""

_BOUNDARY = "frame"
_LARGEST_RECEIPT_BYTES = 64


async def send_mjpeg(request: web.Request, viewer: Viewer) -> web.StreamResponse:
    content_type = f"multipart/x-mixed-replace; boundary={_BOUNDARY}"
    response = web.StreamResponse(headers={"Content-Type": content_type})
    boundary = f"--{_BOUNDARY}\r\n".encode()
    with _until_lost(request):
        await response.prepare(request)
        await response.write(boundary)
        while True:
            jpeg = await next_jpeg(viewer)
            header = b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            async with asyncio.timeout(STALL_LIMIT_S):
                # A browser shows a part only once the next boundary has come.
                await response.write(header + jpeg + b"\r\n" + boundary)
    return response


async def next_jpeg(viewer: Viewer) -> bytes:
    (frame,) = await viewer.take()
    assert frame.jpeg
    return frame.jpeg


async def send_events(request: web.Request, viewer: Viewer) -> web.StreamResponse:
    """Events go as text, and frames as binary. The page answers each frame with a receipt."""
    # JPEGs do not compress, and trying would take the camera thread's time.
    socket = web.WebSocketResponse(compress=False, max_msg_size=_LARGEST_RECEIPT_BYTES)
    await socket.prepare(request)
    receipts = asyncio.Semaphore(1)
    async with asyncio.TaskGroup() as tasks:
        sender = tasks.create_task(_forward(request, socket, viewer, receipts))
        async for _ in socket:
            receipts.release()
        sender.cancel()
    return socket


async def _forward(
    request: web.Request, socket: web.WebSocketResponse, viewer: Viewer, receipts: asyncio.Semaphore
) -> None:
    """At most two frames are on their way, so a slow phone sees fewer frames, not older ones."""
    with _until_lost(request):
        while True:
            events = await viewer.take()
            async with asyncio.timeout(STALL_LIMIT_S):
                for event in events:
                    if event.jpeg:
                        await socket.send_bytes(event.jpeg)
                    else:
                        await socket.send_str(event.json.decode())
                if any(event.jpeg for event in events):
                    await receipts.acquire()


@contextmanager
def _until_lost(request: web.Request) -> Iterator[None]:
    try:
        with suppress(ConnectionError, TimeoutError):
            yield
    finally:
        # Closing politely would wait for a stalled viewer to read what is buffered.
        if request.transport:
            request.transport.abort()
