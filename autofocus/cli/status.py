from autofocus.cli.connection import AddressOption, KeysOption
from autofocus.cli.output import JsonFlag, print_fields, print_json, warn
from autofocus.service.client import Client, Reply

_SHOWN = ("connected", "profile", "lens_measured", "mode", "pause_state", "state", "activity")
_ALSO_SHOWN = ("waiting", "address", "events", "web", "pid", "uptime_s", "photos_folder")


def status(
    *, address: AddressOption = None, keys: KeysOption = None, json: JsonFlag = False
) -> None:
    """Show the camera's state and the daemon's counters.

    Example: `autofocus status --json`
    """
    with Client(address, keys) as client:
        reply = client.status()
    if json:
        print_json(reply)
        return
    print_fields(
        {
            **(reply.camera or {}),
            **{name: reply[name] for name in _SHOWN + _ALSO_SHOWN if name in reply},
            "recording": reply.recording and reply.recording["path"],
            **reply.counters,
        }
    )
    for trouble in filter(None, _troubles(reply)):
        warn(trouble)


def _troubles(reply: Reply) -> list[str | None]:
    stopped = reply.recording and reply.recording["stopped"]
    return [
        reply.problem and reply.problem["message"],
        reply.lens_problem and f"The lens is not measured. {reply.lens_problem['message']}",
        reply.message,
        stopped and f"The recording has ended. {stopped}",
        reply.unsaved_photos and f"A photograph waits for room in {reply.photos_folder}.",
    ]
