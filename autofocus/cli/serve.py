import logging
from pathlib import Path
from typing import Literal

from autofocus.cli.signals import stop_on_signals
from autofocus.errors import BadInput
from autofocus.service.requests import Mode


def serve(
    *,
    camera: str | None = None,
    model: str | None = None,
    address: str | None = None,
    profile: str | None = None,
    mode: Mode | None = None,
    web: int | None = None,
    web_host: str | None = None,
    web_token: bool | None = None,
    record: str | None = None,
    record_limit_mb: float | None = None,
    photos: str | None = None,
    keys: str | None = None,
    config: Path | None = None,
    log_level: Literal["debug", "info", "warning", "error"] | None = None,
) -> None:
    """Run the daemon, which owns the camera. It waits for one if none is attached.

    Example: `autofocus serve --camera virtual --web 8080`

    Parameters
    ----------
    camera
        `auto` (the default), a gphoto2 port such as `usb:001,005`, `sim`, `virtual` or `sweep:DIR`.
    model
        gphoto2's name for the body, where the port does not tell.
    address
        Where to listen. Default: AUTOFOCUS_ADDRESS, or a socket that only you can open.
    profile
        A profile's name or path. Default: the one made for the body and lens, or `generic`.
    mode
        The focus mode to start in. Default: single.
    web
        Serve the live page on this port. 0 takes any free one.
    web_host
        The page's address. Default: 127.0.0.1. With 0.0.0.0 a phone can open it, given the token.
    web_token
        Make the page need its token on loopback too. `autofocus status` shows it.
    record
        Keep the frames and a log in this folder.
    record_limit_mb
        Stop recording when that folder's recordings reach this size. Default: 2000.
    photos
        Where photographs go. Default: `autofocus` in your pictures folder.
    keys
        The folder from `autofocus keys`. Any address beyond loopback needs keys.
    config
        A YAML file of settings. Default: `daemon.yaml` in your autofocus configuration folder.
    log_level
        How much to log on standard error. Default: info.
    """
    options = dict(locals())
    with stop_on_signals() as stop:
        # These imports take a second, and a signal during them must be as clean as any other.
        from autofocus.cli.hosting import host
        from autofocus.service.settings import load_settings

        settings = load_settings(options.pop("config"), **options)
        if (web_host or web_token) and settings.web is None:
            raise BadInput("--web-host and --web-token are for the live page. Add --web 8080.")
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
        logging.getLogger("autofocus").setLevel(settings.log_level.upper())
        if not stop.made:
            with host(settings) as hosted:
                hosted.run_until(stop)
