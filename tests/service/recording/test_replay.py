import json
import shutil

import pytest

from autofocus.cli.main import main
from tests.service.rig import TestCamera, running, wait_for


def replayed(capsys, *arguments):
    status = main(["replay", *map(str, arguments), "--json"])
    return status, json.loads(capsys.readouterr().out)


@pytest.fixture
def recording(tmp_path):
    with running(record=str(tmp_path / "takes")) as rig:
        assert rig.focus()["focused"]
    return tmp_path / "takes" / "recording-0001.jsonl"


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Thirteen frames, of which number 8 is sharpest."""
    folder, camera = tmp_path_factory.mktemp("sweep"), TestCamera()
    for number in range(13):
        camera.turn_ring(camera.lens.position_for(1 + 0.1 * (8 - number)) - camera.position)
        camera.clock.sleep(1)
        (folder / f"f{number}.jpg").write_bytes(camera.frame())
    return folder


def rewrite(log, change):
    entries = [json.loads(line) for line in log.read_text().splitlines()]
    change(entries)
    log.write_text("".join(f"{json.dumps(entry)}\n" for entry in entries))


def test_every_kind_of_run_replays_as_recorded(tmp_path, capsys):
    with running(record=str(tmp_path), max_fps=100) as rig:
        replies = [rig.focus(), rig.focus(region="auto"), rig.focus(precise=True)]
        rig.camera.move_subject(1.9)
        replies.append(rig.focus(timeout=0.3))
        rig.ask("mode", mode="continuous")
        wait_for(lambda: rig.is_sharp() and rig.daemon.status()["state"] == "focused")
    _, result = replayed(capsys, tmp_path)
    assert [run["differences"] for run in result["runs"]] == [[]] * len(result["runs"])
    assert result["changed_frames"] == 0
    assert result["runs"][-1]["kind"] == "continuous"
    runs = [(run["reason"], len(run["moves"])) for run in result["runs"] if run["kind"] == "focus"]
    assert runs[:3] == [(reply["reason"], reply["moves"]) for reply in replies[:3]]


def test_other_decisions_and_estimates_are_shown(recording, capsys):
    def change(entries):
        next(e for e in entries if e["event"] == "move")["moved"]["steps"] = 77
        next(e for e in entries if e["event"] == "estimate")["blur"] = [50.0] * 12

    rewrite(recording, change)
    assert main(["replay", str(recording)]) == 0
    text = capsys.readouterr().out
    assert "Estimates differ in 1 frame," in text
    assert "recorded move +77, today move" in text


def test_a_recording_cut_during_a_run_replays_up_to_there(recording, capsys):
    text = recording.read_text()
    recording.write_text(text[: text.index('{"event":"move"') + 20])
    status, result = replayed(capsys, recording)
    assert (status, result["cut_short"], result["differences"]) == (0, True, 0)
    assert result["runs"][0]["recorded_reason"] == "cut_short"


def test_a_damaged_run_is_refused(recording, capsys):
    def change(entries):
        next(e for e in entries if e["event"] == "run_started")["knowledge"] = {}

    rewrite(recording, change)
    assert replayed(capsys, recording)[1]["error"]["code"] == "bad_recording"


def test_a_folder_and_a_movie_give_the_same_estimates(sweep, tmp_path, capsys):
    movie = tmp_path / "movie.mjpg"
    movie.write_bytes(b"".join((sweep / f"f{number}.jpg").read_bytes() for number in range(13)))
    blurs = [[e["blur_px"] for e in replayed(capsys, p)[1]["estimates"]] for p in (sweep, movie)]
    assert blurs[0] == blurs[1]
    assert blurs[0].index(min(blurs[0])) == 8
    for path in (sweep, movie):
        status, result = replayed(capsys, path, "--start", 0)
        assert (status, result["focused"], result["end"]) == (0, True, 8)


def test_a_corrupt_frame_is_reported_and_the_rest_are_read(sweep, tmp_path, capsys):
    shutil.copy(sweep / "f1.jpg", tmp_path)
    (tmp_path / "f2.jpg").write_bytes((sweep / "f2.jpg").read_bytes()[:900])
    good, bad = replayed(capsys, tmp_path)[1]["estimates"]
    assert good["blur_px"] > 0
    assert "cut short" in bad["error"]


@pytest.mark.parametrize("name", ["missing", "empty.mjpg", "text.mjpg", "text.jsonl", "."])
def test_what_is_not_footage_is_refused(tmp_path, capsys, name):
    (tmp_path / "empty.mjpg").touch()
    for kind in ("mjpg", "jsonl"):
        (tmp_path / f"text.{kind}").write_text("hello\n")
    status, result = replayed(capsys, tmp_path / name)
    assert (status, result["ok"]) == (2, False)
