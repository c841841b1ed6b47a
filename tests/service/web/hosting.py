"""The live page of a test daemon, and a plain HTTP client for it."""

import json
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection

from yarl import URL

from autofocus.service.web.server import serve_page
from tests.service.rig import PATIENCE_S, Rig, running

MARKUP = "</script><img src=x onerror=alert(1)>&amp;$styles"


@dataclass
class Site:
    rig: Rig
    url: URL

    @contextmanager
    def open(self, path="", body=None, **headers):
        """A path with no leading slash is relative to the page, and so carries its token."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        path = path if path.startswith("/") else self.url.path + path
        with closing(HTTPConnection(self.url.host, self.url.port, timeout=PATIENCE_S)) as link:
            link.request("GET" if body is None else "POST", path, body, headers)
            with link.getresponse() as response:
                yield response

    def status_of(self, path="", body=None, **headers):
        with self.open(path, body, **headers) as response:
            return response.status

    def read(self, path, body=None):
        with self.open(path, body) as response:
            return response.read()

    def ask(self, command, **fields):
        return json.loads(self.read("request", json.dumps({"command": command, **fields})))


@contextmanager
def hosted(camera=None, simulated=True, **settings):
    with (
        running(camera, **{"web": 0, "max_fps": 30, **settings}) as rig,
        serve_page(rig.daemon, rig.camera if simulated else None) as url,
    ):
        yield Site(rig, URL(url))
