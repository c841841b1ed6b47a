import json
import os
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from autofocus.cli.main import main
from autofocus.service.recording.reader import open_footage
from autofocus.service.recording.replay import replay
from autofocus.service.web import report
from tests.service.rig import TestCamera, picture, running, wait_for
from tests.service.web.hosting import MARKUP


def reported(footage, output, *options):
    main(["replay", str(footage), "--report", str(output), *options])
    content = re.search(r'"application/json">(.*?)</script>', output.read_text(), re.DOTALL)
    return json.loads(content[1])


@pytest.fixture
def sweep(tmp_path):
    folder, camera = tmp_path / "sweep", TestCamera()
    folder.mkdir()
    for number in range(9):
        camera.turn_ring(camera.lens.position_for(1 + 0.1 * (6 - number)) - camera.position)
        camera.clock.sleep(1)
        (folder / f"f{number}.jpg").write_bytes(camera.frame())
    return folder


def test_each_decision_is_shown_with_its_frame_and_a_failure_with_its_cause(tmp_path, page):
    takes, output = tmp_path / "takes", tmp_path / "report.html"
    with running(record=str(takes), max_fps=60) as rig:
        replies = [rig.focus(), rig.focus(region="auto", precise=True)]
        rig.camera.move_subject(1.6)
        rig.ask("mode", mode="continuous", region=[0.3, 0.3, 0.4, 0.4])
        wait_for(lambda: rig.is_sharp() and rig.daemon.status()["state"] == "focused")
        rig.ask("mode", mode="single")
        rig.camera.move_subject(3.0)
        replies.append(rig.focus())
    runs = reported(takes, output)["runs"]
    asked = [(run["reason"], run["moves"]) for run in runs if run["kind"] == "focus"]
    assert asked == [(reply["reason"], reply["moves"]) for reply in replies]
    assert any(run["searches"] for run in runs if run["kind"] == "continuous")
    for run in runs:
        moves = {frame["index"]: frame["moves"] for frame in run["frames"]}
        for search in run["searches"]:
            for index, decision in enumerate(search["decisions"][:-1], search["first_frame"]):
                assert moves[index] == [decision["steps"]]

    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(output.as_uri())
    first, failed = page.locator("details").first, page.locator("details").nth(len(runs) - 1)
    expect(failed).to_contain_text(replies[-1]["message"])
    expect(first.locator(".belief")).to_have_count(replies[0]["frames"])
    expect(first.locator(".picture img")).to_have_js_property("naturalWidth", 256)
    expect(first.locator(".picture .mark")).to_have_count(12)
    first.locator(".strip button").last.click()
    expect(first.locator(".current .move")).to_have_text("stop")
    for closed in page.locator("details:not([open]) > summary").element_handles():
        closed.click()
    expect(page.locator(".player")).to_have_count(len(runs) + 1)
    assert [url for url in fetched if not url.startswith("data:")] == [output.as_uri()]


def test_a_sweep_run_in_closed_loop_shows_the_frames_that_it_visited(sweep, tmp_path, capsys):
    content = reported(sweep, tmp_path / "r.html", "--start", "0", "--json")
    result, (run,) = json.loads(capsys.readouterr().out), content["runs"]
    assert [frame["number"] for frame in run["frames"]] == result["runs"][0]["frames"]
    assert [s for frame in run["frames"] for s in frame["moves"]] == result["runs"][0]["moves"]
    assert content["pictures"][str(result["end"])]["file"] == f"f{result['end']}.jpg"


def test_odd_files_are_shown_and_their_names_stay_text(sweep, tmp_path, page):
    name = MARKUP.replace("/", "")
    (sweep / "f0.jpg").rename(sweep / f"f0{name}.jpg")
    (sweep / "f1.jpg").write_bytes(b"\xff\xd8 cut")
    (sweep / "f2.jpg").rename(sweep / os.fsdecode(b"f2\xe9.jpg"))
    Image.fromarray((65535 * picture()[..., 1]).astype(np.uint16)).save(sweep / "f9.png")
    output = tmp_path / "r.html"
    pictures = reported(sweep.rename(tmp_path / f"<!--<script>{name}"), output)["pictures"]
    assert sum("source" in each for each in pictures.values()) == 9
    page.goto(output.as_uri())
    expect(page.locator("h1")).to_have_text(f"Replay of <!--<script>{name}")
    expect(page.locator(".player")).to_contain_text(f"Frame 0 (f0{name}.jpg)")
    page.locator(".strip button").nth(1).click()
    expect(page.locator(".picture")).to_have_text(pictures["1"]["error"])


def test_long_footage_is_thinned_and_pictures_stop_at_the_budget(sweep, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "_MOST_FRAMES", 3)
    monkeypatch.setattr(report, "PICTURE_BUDGET_BYTES", 1)
    content = reported(sweep, tmp_path / "r.html")
    assert (content["overview"], list(content["pictures"])) == ([0, 4, 8], ["0"])


@pytest.mark.parametrize("name", ["f0.jpg", "f0.jpg/report.html"])
def test_a_report_never_replaces_footage(sweep, name, capsys):
    before = (sweep / "f0.jpg").read_bytes()
    assert main(["replay", str(sweep), "--report", str(sweep / name)]) == 2
    assert "Cannot write" in capsys.readouterr().err
    assert (sweep / "f0.jpg").read_bytes() == before


def test_a_report_replaces_an_earlier_report_but_no_other_page(sweep, tmp_path, capsys):
    output = tmp_path / "index.html"
    output.write_text("<p>Mine")
    assert main(["replay", str(sweep), "--report", str(output)]) == 2
    assert output.read_text() == "<p>Mine"
    output.unlink()
    reported(sweep, output)
    assert len(reported(sweep, output, "--start", "0")["runs"]) == 1


def test_frames_that_the_profile_cannot_read_are_refused_with_the_cause(sweep, capsys):
    assert main(["replay", str(sweep), "--profile", "d700-sigma50-raw"]) == 2
    assert "mosaics" in capsys.readouterr().err


def test_a_frame_that_cannot_be_opened_does_not_end_the_replay(sweep):
    with open_footage(sweep) as footage:
        (sweep / "f3.jpg").unlink()
        errors = [frame.error for frame in replay(footage).frames]
    assert "f3.jpg" in errors.pop(3)
    assert errors == [None] * 8
