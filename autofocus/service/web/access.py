"""Who may use the live page.

A browser sends requests to loopback for any site that it shows. The Host header gives away a
site that has pointed its own name here, and Origin or Sec-Fetch-Site one that has not.
"""

import re
import secrets
import socket
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

from aiohttp import web
from platformdirs import user_config_path

from autofocus.errors import BadInput
from autofocus.files import write_atomically
from autofocus.service.addresses import TcpPort

_TOKEN_BYTES = 16
_TOKEN = re.compile(rb"[\w-]{16,200}")
_AUTHORITY = re.compile(r"(?:https?://)?(\[[0-9a-f:.]+\]|[a-z0-9._-]+)(?::[0-9]{1,5})?(?:/.*)?")


@dataclass(frozen=True, slots=True)
class Access:
    """The token is the first part of every path, so no cookie can carry it to another port."""

    host: str
    token: str | None = None

    @property
    def root(self) -> str:
        return f"/{self.token}/" if self.token else "/"

    def check(self, request: web.Request) -> None:
        """Raises the response that refuses a request."""
        host = request.headers.get("Host", "")
        if not self._is_own(_name_in(host)):
            raise web.HTTPForbidden(
                text="The live page does not answer to this name. Use the machine's IP address."
            )
        if request.headers.get("Origin") not in (None, f"http://{host}", f"https://{host}"):
            raise web.HTTPForbidden(text="Another site's page may not use this camera.")
        if self.token:
            given = request.rel_url.raw_path.removeprefix("/").partition("/")[0]
            if not (given.isascii() and secrets.compare_digest(given, self.token)):
                raise web.HTTPForbidden(
                    text="This address lacks the right token. `autofocus status` shows all of it."
                )
        elif _is_embedded_elsewhere(request):
            raise web.HTTPForbidden(
                text="Another site's page needs the token to show this. Serve with --web-token."
            )

    def _is_own(self, name: str) -> bool:
        if not self.token:
            return is_loopback(name)
        machine = machine_name()
        return name in ("localhost", self.host.lower(), machine, f"{machine}.local") or _is_ip(name)


def is_loopback(host: str) -> bool:
    return host == "localhost" or TcpPort(host, 0).is_local


def machine_name() -> str:
    return socket.gethostname().lower().removesuffix(".local")


def token_file() -> Path:
    return user_config_path("autofocus") / "web-token"


def stored_token() -> str:
    """Made at first use and then kept, so that a phone's bookmark outlives a restart."""
    path = token_file()
    if not path.exists():
        write_atomically(path, f"{secrets.token_hex(_TOKEN_BYTES)}\n".encode(), private=True)
    token = path.read_bytes().strip()
    if not _TOKEN.fullmatch(token):
        raise BadInput(
            f"{path} does not hold a token of 16 to 200 plain ASCII letters, digits, hyphens and "
            "underscores, with no byte order mark. Delete it to have a new one made."
        )
    return token.decode()


def _name_in(address: str) -> str:
    """The host that a Host or Referer header names; empty if it is malformed."""
    match = _AUTHORITY.fullmatch(address.lower())
    return match[1] if match else ""


def _is_ip(name: str) -> bool:
    try:
        ip_address(name.strip("[]"))
    except ValueError:
        return False
    return True


def _is_embedded_elsewhere(request: web.Request) -> bool:
    """An <img> sends no Origin. A followed link is fine, and so is a booth's page on loopback."""
    headers = request.headers
    return (
        headers.get("Sec-Fetch-Site") == "cross-site"
        and headers.get("Sec-Fetch-Dest") != "document"
        and not is_loopback(_name_in(headers.get("Referer", "")))
    )
