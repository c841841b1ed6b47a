"""The subcommands. Each loads only when called, so that clients start at once."""

import re
import shlex
from contextlib import suppress

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from autofocus.cli.output import print_json, warn
from autofocus.errors import AutofocusError, BadInput
from autofocus.files import expand_home

# The summaries are here so that `autofocus --help` imports no command.
COMMANDS = {
    "Start": {
        "demo": ("demo:demo", "Focus a simulated D700 through the real libgphoto2."),
        "doctor": ("doctor:doctor", "Check the set-up and measure the attached camera."),
        "serve": ("serve:serve", "Run the daemon that owns the camera."),
        "keys": ("keys:keys", "Make the keys that clients on other machines need."),
    },
    "Talk to the daemon": {
        "focus": ("focus:focus", "Focus once."),
        "status": ("status:status", "Show the camera's state and the daemon's counters."),
        "watch": ("watch:watch", "Follow the estimates and changes of state."),
        "mode": ("mode:mode", "Choose single or continuous focus; pause or resume."),
        "cancel": ("mode:cancel", "Stop the focus run under way."),
        "drive": ("drive:drive", "Move the lens by a number of steps."),
        "capture": ("capture:capture", "Focus, shoot and download; or make a time-lapse."),
        "stack": ("stack:stack", "Shoot a focus stack."),
        "positions": ("positions:app", "Save and recall named focus positions."),
    },
    "Work on files": {
        "estimate": ("estimate:estimate", "Estimate defocus in image files."),
        "replay": ("replay:replay", "Run a recording, a folder of frames or a movie again."),
        "calibrate": ("calibrate:app", "Measure a lens or sensor into a profile."),
        "train": ("train:train", "Learn a profile's filters."),
        "evaluate": ("evaluate:evaluate", "Measure a profile's accuracy on photographs."),
        "profiles": ("profiles:profiles", "List the profiles."),
    },
}


def _build_app(arguments: list[str]) -> App:
    app = App(
        name="autofocus",
        help="Live autofocus for tethered cameras.\n\nExample: `autofocus demo`",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    for group, commands in COMMANDS.items():
        for name, (target, summary) in commands.items():
            # A summary would replace the called command's own, fuller help.
            brief = None if arguments[:1] == [name] else summary
            app.command(f"autofocus.cli.{target}", name=name, help=brief, group=group)
    return app


def _check_name(arguments: list[str]) -> None:
    """Left to cyclopts, a mistyped name would import every command for the sake of a hint."""
    names = [name for group in COMMANDS.values() for name in group]
    if arguments and not arguments[0].startswith("-") and arguments[0] not in names:
        raise BadInput(f"There is no command {arguments[0]!r}. Choose from {', '.join(names)}.")


def _with_home(argument: str) -> str:
    """No shell expands the tilde of `--photos=~/booth`, and a service file expands none."""
    match = re.fullmatch(r"(--[a-z-]+=|)(~/.*)", argument, re.DOTALL)
    return f"{match[1]}{expand_home(match[2])}" if match else argument


def run(arguments: list[str]) -> int:
    """Any failure that a user can mend becomes one message and an exit status."""
    arguments = list(map(_with_home, arguments))
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"]
    try:
        _check_name(arguments)
        return _build_app(arguments)(arguments, exit_on_error=False, print_error=False) or 0
    except UnusedCliTokensError as error:
        extra = shlex.join(error.unused_tokens or ())
        message = f"The command has no use for {extra:.200}. Add --help for the usage."
        return _fail(BadInput(message), arguments)
    except CycloptsError as error:
        return _fail(BadInput(f"{error} Add --help for the usage."), arguments)
    except AutofocusError as error:
        return _fail(error, arguments)
    except BrokenPipeError:
        raise
    except OSError as error:
        return _fail(AutofocusError(_in_words(error)), arguments)


def _in_words(error: OSError) -> str:
    cause = f"{error.strerror or error}."
    if error.filename:
        return f"{error.filename}: {cause} Check the name, its permissions and the free space."
    return cause


def _fail(error: AutofocusError, arguments: list[str]) -> int:
    warn(f"autofocus: {error}")
    if "--json" in arguments:
        with suppress(OSError):  # standard output may be what failed
            print_json({"ok": False, "error": {"code": error.code, "message": str(error)}})
    return error.exit_status
