import sys
import time
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from autofocus.cli.focus import report_focus
from autofocus.cli.output import JsonFlag, print_json, say
from autofocus.cli.signals import StopRequest, stop_on_signals
from autofocus.errors import NoCamera
from autofocus.region import Region
from autofocus.service.client import Client
from autofocus.service.replies import Message
from autofocus.service.settings import Settings

if TYPE_CHECKING:
    from autofocus.simulation.camera import SimulatedCamera
    from autofocus.simulation.virtual.handle import VirtualBody

_DISTANCES_M = (1.0, 0.6, 1.6)
_READY_LIMIT_S = 90.0
_FOCUS_LIMIT_S = 10.0


def demo(*, json: JsonFlag = False) -> int:
    """Focus a simulated D700, through the real libgphoto2, the daemon and a ZeroMQ client.

    The simulator's true defocus confirms each run. In a terminal the daemon then keeps serving,
    with its live page, until Ctrl-C.

    Example: `autofocus demo`
    """
    with stop_on_signals() as stop, TemporaryDirectory() as folder:
        from autofocus.cli.hosting import host

        narrate = (lambda _: None) if json else say
        narrate("Starting a virtual Nikon D700 behind libgphoto2, and a daemon for it.")
        settings = Settings(camera="virtual", address=f"ipc://{folder}/demo", web=0)
        with host(settings) as hosted, Client(settings.address) as client:
            assert hosted.opener.simulator
            page = hosted.daemon.facts["web"]
            narrate(f"Watch it on the live page: {page}")
            narrate("Measuring the lens's motor, unless it is known from an earlier run.")
            _await_ready(client, stop)
            runs = [
                _focus_at(distance_m, client, hosted.opener.simulator, json)
                for distance_m in _DISTANCES_M
                if not stop.made
            ]
            confirmed = len(runs) == len(_DISTANCES_M) and all(run["confirmed"] for run in runs)
            if json:
                print_json({"ok": True, "confirmed": confirmed, "runs": runs})
            elif sys.stdout.isatty() and not stop.made:
                say(f"\nStill serving. Open {page} and click on the picture.")
                say(f"Or, in another terminal: autofocus focus --address {settings.address}")
                say("Ctrl-C ends the demo.")
                hosted.run_until(stop)
    return 0 if confirmed or stop.made else 1


def _await_ready(client: Client, stop: StopRequest) -> None:
    deadline_s = time.monotonic() + _READY_LIMIT_S
    while not stop.wait(0.05):
        status = client.status()
        if status.connected and (status.lens_measured or status.lens_problem):
            return
        if time.monotonic() > deadline_s:
            cause = status.problem["message"] if status.problem else "Run `autofocus doctor`."
            raise NoCamera(f"The virtual camera never became ready. {cause}")


def _focus_at(
    distance_m: float, client: Client, simulator: "SimulatedCamera | VirtualBody", quiet: bool
) -> Message:
    from autofocus.simulation.settings import IN_FOCUS_DIOPTRES

    simulator.move_subject(1 / distance_m)
    time.sleep(0.2)  # Live View runs behind the scene
    before = simulator.true_defocus(Region())
    run = client.focus(timeout=_FOCUS_LIMIT_S)
    after = simulator.true_defocus(Region())
    sharp = abs(after) <= IN_FOCUS_DIOPTRES
    if not quiet:
        say(f"\nThe subject is at {distance_m:g} m, {before:+.2f} D from focus.")
        report_focus(run)
        verdict = "within" if sharp else "outside"
        say(f"True defocus: {after:+.3f} D, {verdict} the {IN_FOCUS_DIOPTRES} D of sharp focus.")
    truth = {"defocus_before": before, "true_defocus": after, "confirmed": run.focused and sharp}
    return {**run, "distance_m": distance_m, **truth}
