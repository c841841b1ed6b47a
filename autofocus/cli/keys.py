from pathlib import Path

from autofocus.cli.output import JsonFlag, print_json, say
from autofocus.service.keys import default_keys_folder, make_keys


def keys(client: str = "client", /, *, folder: Path | None = None, json: JsonFlag = False) -> None:
    """Make CURVE keys for one more client, and for the daemon if it has none.

    No key is ever replaced. To shut a client out, delete its folder on the daemon's machine.

    Example: `autofocus keys laptop`

    Parameters
    ----------
    client
        A name for the client.
    folder
        The daemon's key folder. Default: `keys` in your autofocus configuration folder.
    """
    folder = (folder or default_keys_folder()).absolute()
    client_folder = make_keys(folder, client)
    if json:
        print_json({"daemon": folder, "client": client_folder})
        return
    say(f"Start the daemon with --keys {folder}")
    say(f"Copy {client_folder} to the client's machine, and give it to clients with --keys.")
