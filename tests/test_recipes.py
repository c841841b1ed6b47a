"""Runs the manual's examples that need a daemon, as written, on a small simulated camera."""

import re
import shlex
import shutil
import subprocess
from contextlib import nullcontext
from functools import partialmethod
from pathlib import Path

import pytest

from autofocus import lenses
from autofocus.cli import hosting
from autofocus.cli.cameras import CameraOpener
from autofocus.cli.main import main
from autofocus.service.addresses import parse_address
from autofocus.service.client import Client
from autofocus.service.server import Server
from tests.service.rig import IN_FOCUS, PATIENCE_S, TestCamera, measurement, running
from tools.daemons import AUTOFOCUS

DOCS = Path(__file__).parents[1] / "docs"
RECIPES = {
    section.partition("\n")[0]: re.findall(r"```sh\n(.*?)```", section, re.DOTALL)
    for section in (DOCS / "recipes.md").read_text().split("\n## ")[1:]
}
RESULTS = {
    "Photo booth": ["booth/guest_0001.jpg", "latest.jpg"],
    "Time-lapse": ["garden/day_0001.jpg", "garden/day_0002.jpg"],
    "Scanning": ["scans/page_0001.jpg", "scans/page_0002.jpg"],
    "Macro stacks": ["macro/beetle*/beetle_0001.jpg"],
}
# Waits are shortened, and time limits lengthened for a loaded machine.
STAND_INS = {"--every": 0.1, "--count": 2, "--timeout": PATIENCE_S}


def run_shell(script):
    for option, value in STAND_INS.items():
        script = re.sub(rf"{option} \S+", f"{option} {value}", script)
    command = f'autofocus() {{ {shlex.join(AUTOFOCUS)} "$@"; }}\n{script}'
    subprocess.run(["bash", "-ec", command], input=b"\n\n", check=True, timeout=2 * PATIENCE_S)


@pytest.mark.parametrize("name", RECIPES)
def test_recipe(name, tmp_path, monkeypatch):
    start, commands = RECIPES[name]
    if "curl" in commands and not shutil.which("curl"):
        pytest.skip("there is no curl on the PATH")
    preparation, _, options = start.replace("--web 8080", "--web 0").partition("autofocus serve")
    camera = TestCamera()
    lenses.save_measurement(camera.identity(), measurement())

    def give_commands(hosted, _):
        run_shell(commands.replace("http://127.0.0.1:8080/", hosted.daemon.facts.get("web", "")))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(hosting, "camera_opener", lambda *_: nullcontext(CameraOpener(camera.open)))
    monkeypatch.setattr(hosting.Hosted, "run_until", give_commands)
    run_shell(preparation)
    assert main(["serve", *options.split()]) == 0
    for pattern in RESULTS[name]:
        (file,) = tmp_path.glob(pattern)
        assert file.read_bytes().startswith(b"\xff\xd8")
    assert abs(camera.true_defocus()) < IN_FOCUS


def test_the_protocols_python_client(capsys, monkeypatch):
    (code,) = re.findall(r"```python notest\n(.*?)```", (DOCS / "protocol.md").read_text(), re.S)
    monkeypatch.setattr(Client, "focus", partialmethod(Client.focus, timeout=PATIENCE_S))
    with running() as rig, Server(rig.daemon, parse_address("tcp://127.0.0.1:*")) as server:
        exec(code.replace("tcp://127.0.0.1:5555", str(server.address)), {})
    assert "photo_0001.jpg" in capsys.readouterr().out
