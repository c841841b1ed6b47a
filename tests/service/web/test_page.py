"""The live page in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from autofocus.camera.protocol import Identity
from autofocus.errors import DriveFault, NoCamera
from tests.service.rig import TestCamera, wait_for
from tests.service.web.hosting import MARKUP, hosted


def visit(page, site):
    page.goto(str(site.url))
    expect(page.locator("#viewfinder")).to_have_class(re.compile("live"))


def place(page, x, y):
    box = page.locator("canvas").bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def await_run(site, count):
    def runs():
        return [e.body for e in site.rig.events if e.topic == "run_ended" and "moves" in e.body]

    return wait_for(lambda: runs()[count - 1 :])[0]


def test_a_click_or_drag_focuses_there_and_the_run_is_plotted(page, site):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    visit(page, site)
    expect(page.locator(".tiles .mark")).to_have_count(12)
    shapes = page.locator("#legend .rim").evaluate_all("rims => rims.map(r => r.getAttribute('d'))")
    assert len(set(shapes)) == 5, "colour must not be the only difference between marks"
    page.mouse.click(*place(page, 0.3, 0.6))
    run = await_run(site, 1)
    x, y, width, height = run["region"]
    assert (x + width / 2, y + height / 2) == pytest.approx((0.3, 0.6), abs=0.01)
    expect(page.locator("#headline")).to_have_text("In focus")
    expect(page.locator("#outcome")).to_contain_text(f"Focused after {run['moves']} move")
    moves = [f"{d.steps:+d}".replace("-", "\N{MINUS SIGN}") for d in run["decisions"][:-1]]
    expect(page.locator("#search .move")).to_have_text([*moves, "stop"])
    expect(page.locator("#search .belief")).to_have_count(len(moves) + 1)
    expect(page.locator(".tiles .sharp")).not_to_have_count(0)

    page.mouse.move(*place(page, 0.6, 0.5))
    page.mouse.down()
    page.mouse.move(*place(page, 1.1, 0.1))
    page.mouse.up()
    assert await_run(site, 2)["region"] == pytest.approx([0.6, 0.1, 0.4, 0.4], abs=0.01)
    page.reload()
    expect(page.locator("#search .belief")).not_to_have_count(0)
    assert all(url.startswith(str(site.url)) for url in fetched)


def test_keys_and_buttons_nudge_shoot_and_follow_a_moved_subject(page, site):
    visit(page, site)
    camera = site.rig.camera
    with page.expect_response("**/request") as nudged:
        page.keyboard.press("Shift+ArrowLeft")
    nudged.value.finished()
    page.keyboard.press("s")
    expect(page.locator("#thumbnail")).to_have_js_property("naturalWidth", 256)
    assert camera.moves == [-500], "the shutter must keep focus that was set by hand"
    expect(page.locator(".tiles .nearer")).not_to_have_count(0)
    page.keyboard.press("o")
    expect(page.locator(".tiles")).to_be_hidden()

    page.keyboard.press("1")
    expect(page.locator("#headline")).to_have_text("Manual focus")
    page.keyboard.press("f")
    expect(page.locator("#notice")).to_contain_text("manual mode")
    page.get_by_role("button", name="100 steps farther").click()
    wait_for(lambda: camera.moves == [-500, 100])

    expect(page.locator("#distance-text")).to_have_text("1.00 m")
    page.locator("#distance").fill("-1.5")
    wait_for(lambda: camera.subject_dioptres() == 1.5)
    page.get_by_role("button", name="Continuous").click()
    expect(page.locator("#search .belief")).not_to_have_count(0)
    wait_for(site.rig.is_sharp)
    page.keyboard.press("p")
    expect(page.locator("#headline")).to_have_text("Paused")


def test_the_stack_button_shoots_what_is_in_the_brackets(page):
    with hosted(max_fps=1000) as site:
        visit(page, site)
        with page.expect_request("**/request") as asked:
            page.get_by_role("button", name="Stack").click()
        assert asked.value.post_data_json["region"] == list(site.ask("status")["region"])
        expect(page.locator("#notice")).to_contain_text(re.compile("Saved 1 shot in .*stack_0001"))


def test_failures_are_explained_and_the_cameras_words_stay_text(page):
    class Odd(TestCamera):
        def identity(self):
            if not self.plugged:
                raise NoCamera(f"Plug it in. {MARKUP}")
            return Identity(MARKUP, "lens", 50.0, 2.8)

    with hosted(Odd(), simulated=False, mode="manual") as site:
        visit(page, site)
        expect(page.locator("#equipment")).to_contain_text(MARKUP)
        expect(page.locator("#simulator")).to_be_hidden()
        site.rig.camera.drive_fault = DriveFault("The lens is stuck.")
        page.keyboard.press("2")
        site.rig.await_status(mode="single")
        page.keyboard.press("s")
        expect(page.locator("#notice")).to_contain_text(
            "No photograph was taken. The lens is stuck"
        )
        expect(page.locator("#advice")).to_contain_text("The lens does not move")
        page.get_by_role("button", name="Shoot anyway").click()
        expect(page.locator("#photo-name")).to_have_text("photo_0001.jpg")

        site.rig.camera.plugged = False
        expect(page.locator("#cover")).to_contain_text(f"Plug it in. {MARKUP}")
        expect(page.locator("#headline")).to_have_text("No camera")
    expect(page.locator("#cover")).to_contain_text("No connection")
    with hosted(web=site.url.port):
        expect(page.locator("#cover")).to_be_hidden()


def test_a_phone_with_the_token_has_picture_and_shutter_on_its_first_screen(page):
    with hosted(web_token=True) as site:
        visit(page, site)
        for width, height in ((360, 640), (740, 360)):
            page.set_viewport_size({"width": width, "height": height})
            assert page.evaluate("document.documentElement.scrollWidth") == width
            expect(page.locator("canvas")).to_be_in_viewport(ratio=1)
            expect(page.locator("#shutter")).to_be_in_viewport(ratio=1)
        page.touchscreen.tap(*place(page, 0.5, 0.5))
        expect(page.locator("#headline")).to_have_text("In focus")


def test_a_booths_page_shows_the_stream_from_a_file_only_with_the_token(page, tmp_path):
    booth = tmp_path / "booth.html"
    for web_token, width in ((False, 0), (True, 256)):
        with hosted(web_token=web_token) as site:
            booth.write_text(f'<img src="{site.url}stream.mjpg">')
            page.goto(booth.as_uri())
            expect(page.locator("img")).to_have_js_property("naturalWidth", width)
