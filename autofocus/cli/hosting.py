"""Putting a daemon together from its camera, its core and its sockets, for `serve` and `demo`."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits

from autofocus.cli.cameras import CameraOpener, camera_opener
from autofocus.cli.signals import StopRequest
from autofocus.service.addresses import parse_address
from autofocus.service.daemon import Daemon
from autofocus.service.keys import DaemonKeys
from autofocus.service.server import Server
from autofocus.service.settings import Settings

_SWITCH_INTERVAL_S = 0.0002
"""By default a reply would wait 5 ms, several times over, for the camera thread to yield."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Hosted:
    daemon: Daemon
    opener: CameraOpener

    def run_until(self, stop: StopRequest) -> None:
        while not stop.wait(0.2):
            if self.daemon.fatal:
                raise self.daemon.fatal


@contextmanager
def host(settings: Settings) -> Iterator[Hosted]:
    address = parse_address(settings.address)
    events_address = parse_address(settings.events_address) if settings.events_address else None
    keys = None
    if settings.keys or not address.is_local or not (events_address or address).is_local:
        keys = DaemonKeys(Path(settings.keys) if settings.keys else None)
    with ExitStack() as stack:
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        # The matrices are small: more threads would only spin.
        stack.enter_context(threadpool_limits(1))
        opener = stack.enter_context(
            camera_opener(settings.camera, settings.model, settings.photos_folder / "rescued")
        )
        daemon = Daemon(opener, settings)
        # The address comes before the camera, so that a refused daemon disturbs nothing.
        server = stack.enter_context(Server(daemon, address, events_address, keys))
        if settings.web is not None:
            from autofocus.service.web.server import serve_page  # aiohttp is slow to load

            stack.enter_context(serve_page(daemon, opener.simulator))
        stack.enter_context(daemon.running())
        _log.info("Listening at %s.", server.address)
        yield Hosted(daemon, opener)
        _log.info("Stopping.")
