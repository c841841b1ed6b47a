import json
import subprocess
import sys
from pathlib import Path

import pytest

from autofocus.cli.commands import COMMANDS
from autofocus.cli.main import main
from autofocus.cli.output import print_json, print_table


@pytest.mark.parametrize("name", [name for group in COMMANDS.values() for name in group])
def test_every_command_has_help_with_an_example(name, capsys):
    assert main([name, "--help"]) == 0
    assert f"autofocus {name}" in capsys.readouterr().out.split("\n", 1)[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nonsense", "nonsense"),
        ("focus --region 0.9,0.9,0.5,0.5", "outside the frame"),
        ("focus --region -0.1,0,0.5,0.5", "outside the frame"),
        ("focus --region 1,2", "not a region"),
        ("focus --timeout nan", "timeout"),
        ("focus --timeout 0", "timeout"),
        ("focus --address nowhere", "not an address"),
        ("focus --region 0.1 0.2 0.3 0.4", "no use for 0.2 0.3 0.4"),
        ("profiles ~nobody-at-all", "no profile"),
        ("drive 0", "no move"),
        ("capture --count 0", "--count"),
        ("mode single --deferred", "--deferred"),
    ],
)
def test_bad_usage_is_one_message_and_status_2(arguments, cause, capsys):
    assert main([*arguments.split(), "--json"]) == 2
    out, err = capsys.readouterr()
    assert cause in json.loads(out)["error"]["message"]
    assert err.count("\n") == 1


def test_a_client_loads_nothing_heavy_and_exits_3_without_a_daemon():
    program = (
        "import sys; from autofocus.cli.main import main; status = main(['focus']);"
        "print(status, {'numpy', 'scipy', 'gphoto2', 'asyncio'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "3 set()\n"
    assert "autofocus serve" in done.stderr


def test_text_stays_text_and_nan_is_null(capsys):
    print_table(["name"], [["[red]a\x1b[2J"]])
    print_json({"a\udcff": [float("nan")]})
    assert capsys.readouterr().out.split()[-2:] == ["[red]a\ufffd[2J", '{"a?":[null]}']


def test_help_is_a_command_too(capsys):
    assert main(["help", "stack"]) == 0
    assert "autofocus stack" in capsys.readouterr().out


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(
    ("redirection", "status", "complaint"),
    [("> /dev/full", 1, "autofocus: No space left on device.\n"), (">&-", 0, "")],
)
def test_output_that_cannot_be_written_is_no_traceback(redirection, status, complaint):
    command = f'"$0" -m autofocus keys --json {redirection}'
    done = subprocess.run(["sh", "-c", command, sys.executable], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (status, complaint)


@pytest.mark.parametrize("options", [["--folder=~/keys"], ["--folder", "~/keys"]])
def test_a_tilde_that_no_shell_expanded_is_the_home_folder(options, private_home, monkeypatch):
    monkeypatch.chdir(private_home)
    assert main(["keys", *options]) == 0
    assert (private_home / "keys" / "daemon.key").exists()
