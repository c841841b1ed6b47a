"""The web server's socket and thread."""

import asyncio
import errno
import logging
import socket
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import asynccontextmanager, closing, contextmanager
from ipaddress import ip_address

from aiohttp import web
from aiohttp.http import HttpProcessingError

from autofocus.errors import BadInput
from autofocus.service.binding import AddressInUse
from autofocus.service.daemon import Daemon
from autofocus.service.settings import Settings
from autofocus.service.web.access import Access, is_loopback, machine_name, stored_token
from autofocus.service.web.feed import Feed
from autofocus.service.web.routes import Stage, build_app

_SEND_BUFFER_BYTES = 128 * 1024
"""Left to itself the system queues megabytes, which is seconds of lag for a slow viewer."""
_SHUTDOWN_S = 0.1

_log = logging.getLogger(__name__)


def access_for(settings: Settings) -> Access:
    """A daemon whose sockets need keys must not be open through its page."""
    guarded = settings.web_token or settings.keys or not is_loopback(settings.web_host)
    return Access(settings.web_host, stored_token() if guarded else None)


@contextmanager
def serve_page(daemon: Daemon, stage: Stage | None = None) -> Iterator[str]:
    """Serves on a thread of its own. Yields the page's address, which `status` then reports."""
    access = access_for(daemon.settings)
    started: Future[None] = Future()
    stop: Future[None] = Future()

    async def serve(listener: socket.socket) -> None:
        async with _site(daemon, access, stage, listener):
            started.set_result(None)
            await asyncio.wrap_future(stop)

    with (
        _listen(access.host, daemon.settings.web or 0) as listener,
        ThreadPoolExecutor(1, "web") as thread,
    ):
        origin = _origin(listener)
        serving = thread.submit(asyncio.run, serve(listener))
        try:
            wait([started, serving], return_when="FIRST_COMPLETED")
            if serving.done():
                serving.result()
            daemon.facts["web"] = origin + access.root
            hint = " `autofocus status` shows its address with the token." if access.token else ""
            _log.info("The live page is at %s/.%s", origin, hint)
            yield daemon.facts["web"]
        finally:
            stop.set_result(None)


@asynccontextmanager
async def _site(
    daemon: Daemon, access: Access, stage: Stage | None, listener: socket.socket
) -> AsyncIterator[None]:
    _log.addFilter(_is_our_fault)
    with closing(Feed(daemon.events)) as feed:
        runner = web.AppRunner(
            build_app(daemon, feed, access, stage),
            access_log=None,  # it would hold the token
            logger=_log,
            handler_cancellation=True,
            shutdown_timeout=_SHUTDOWN_S,
        )
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            yield
        finally:
            await runner.cleanup()


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A request that is not HTTP gets its 400, and needs no traceback in the log."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family)
    except (OSError, TypeError) as error:  # a name that cannot be encoded is a TypeError
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise AddressInUse(f"Port {port} is in use. Choose another with --web.") from None
        raise BadInput(
            f"Cannot serve the live page on {host!r}, port {port}: {error}. Give --web a port "
            "above 1023, and --web-host one of this machine's addresses."
        ) from None
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)
    return listener


def _origin(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = f"{machine_name()}.local"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
