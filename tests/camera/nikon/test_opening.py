"""Finding, opening and leaving a body."""

import os
import shutil
import subprocess

import gphoto2 as gp
import pytest

from autofocus.camera.nikon import discovery
from autofocus.camera.nikon import properties as nikon
from autofocus.camera.nikon.camera import open_nikon
from autofocus.camera.nikon.discovery import D700_MODEL, choose
from autofocus.camera.nikon.errors import CameraHeld, CameraInUse, UnsupportedCamera
from autofocus.camera.nikon.link import opening_error
from autofocus.camera.nikon.properties import Property
from autofocus.errors import BadInput, CameraError, NoCamera
from autofocus.region import Region
from autofocus.simulation.virtual.faults import Fault
from autofocus.simulation.virtual.ptp import Operation
from tests.camera.helpers import sharpness, wait_until

needs_program = pytest.mark.skipif(not shutil.which("gphoto2"), reason="gphoto2 is not installed")


def program(body, *arguments):
    """The system's gphoto2, which must not load the drivers that the Python wheel points to."""
    environment = {k: v for k, v in os.environ.items() if k not in ("CAMLIBS", "IOLIBS")}
    command = ["gphoto2", "--port", body.port, "--camera", D700_MODEL, *arguments]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE)


@needs_program
def test_the_gphoto2_program_gets_a_preview_and_drives_the_lens(body, connect):
    def run(*arguments):
        with program(body, *arguments) as process:
            output, _ = process.communicate(timeout=60)
        assert process.returncode == 0
        return output

    in_focus = run("--capture-preview", "--stdout")
    run("--set-config", "viewfinder=1", "--set-config", "manualfocusdrive=-1500")
    assert body.state().moves[-1] == -1500
    assert body.true_defocus() > 0.5
    assert sharpness(run("--capture-preview", "--stdout")) < sharpness(in_focus) / 3

    assert body.state().properties[Property.RECORDING_MEDIA] == nikon.MEMORY
    connect()
    assert body.state().properties[Property.RECORDING_MEDIA] == nikon.CARD


@needs_program
def test_a_program_that_holds_the_camera_is_named_and_left_running(body, connect, sent):
    with program(body, "--wait-event=60s") as holder:
        try:
            wait_until(lambda: sent(Operation.GET_EVENTS))
            with pytest.raises(CameraHeld, match=rf"gphoto2 \(process {holder.pid}\): quit it"):
                connect()
            assert holder.poll() is None
        finally:
            holder.kill()


def test_a_camera_held_for_a_moment_still_opens(body, connect):
    body.inject(Fault.HELD, times=2)
    assert connect().identity().focal_length_mm == 50


def test_a_claimed_usb_device_gets_the_cure_for_each_desktop(monkeypatch):
    monkeypatch.setattr("autofocus.camera.nikon.holders.running_holders", list)
    error = opening_error(gp.GP_ERROR_IO_USB_CLAIM, "usb:001,005")
    assert error.code == "camera_held"
    assert "gio mount -s gphoto2" in str(error)
    assert "ptpcamerad" in str(error)


def test_a_second_user_of_the_camera_is_told_who_has_it(camera, connect):
    with pytest.raises(CameraInUse, match=f"process {os.getpid()} "):
        connect()
    assert camera.frame()


def test_waiting_for_an_absent_camera_ends_when_it_comes(body, connect):
    body.inject(Fault.UNPLUGGED)
    for _ in range(3):
        with pytest.raises(NoCamera, match="Plug it in") as caught:
            connect()
    assert (caught.value.code, caught.value.exit_status) == ("no_camera", 3)
    body.clear()
    assert connect().frame()


def test_a_body_that_never_greets_is_no_camera(body, connect):
    body.inject(Fault.SILENT)
    with pytest.raises(NoCamera, match="No camera answers"):
        connect()


def test_a_body_without_live_view_or_drive_is_told_what_it_lacks(monkeypatch, tmp_path):
    # The wheel then replaces USB with its own imitation D750, which has neither.
    monkeypatch.setenv("VCAMERADIR", str(tmp_path))
    with pytest.raises(UnsupportedCamera, match=r"lacks Live View.* and Nikon's focus drive"):
        open_nikon()
    with pytest.raises(NoCamera, match=r"no camera at usb:999,999.*D750"):
        open_nikon("usb:999,999")


def test_the_real_usb_driver_loads_and_looks_for_cameras():
    with pytest.raises(NoCamera, match="no camera at usb:999,999"):
        open_nikon("usb:999,999")


@pytest.mark.parametrize("files", [[], ["usb1.so"]])
def test_a_missing_or_damaged_usb_driver_gets_its_cure(monkeypatch, tmp_path, files):
    for name in files:
        (tmp_path / name).write_text("not a library")
    monkeypatch.setattr(discovery, "_WHEEL_DRIVERS", str(tmp_path))
    monkeypatch.setenv("IOLIBS", os.environ["IOLIBS"])  # so that it is put back
    with pytest.raises(CameraError, match="force-reinstall"):
        discovery.library_version()


def test_an_unknown_model_gets_the_full_name(body):
    with pytest.raises(BadInput, match=r"Nikon DSC D700 \(PTP mode\)"):
        open_nikon(body.port, "nikon d700")


def test_auto_means_the_one_camera():
    d700, phone = {"usb:001,005": D700_MODEL}, {"usb:001,002": "Apple iPhone"}
    assert choose(phone | d700, None) == ("usb:001,005", D700_MODEL)
    with pytest.raises(NoCamera, match="No camera is attached"):
        choose({}, None)
    with pytest.raises(CameraError, match=r"Several.*usb:001,005.*usb:002,001"):
        choose(d700 | {"usb:002,001": D700_MODEL}, None)


def test_one_session_runs_live_view_from_memory_and_restores_every_setting(body, connect, sent):
    before = body.state().properties
    camera = connect()
    camera.identity()
    assert sent(Operation.START_LIVE_VIEW) == 0

    camera.magnify(Region())
    camera.frame()
    camera.frame()
    during = body.state().properties
    assert during[Property.RECORDING_MEDIA] == nikon.MEMORY
    assert during[Property.LIVE_VIEW_MODE] == nikon.TRIPOD
    assert during[Property.ZOOM] == nikon.FULL_SIZE
    assert (sent(Operation.OPEN_SESSION), sent(Operation.START_LIVE_VIEW)) == (1, 1)

    camera.rest()
    assert (body.state().properties, body.state().host_control) == (before, False)
    camera.frame()
    assert body.state().properties == during
    camera.close()
    assert (body.state().properties, body.state().host_control) == (before, False)


@pytest.mark.parametrize("fault", [Fault.BUSY_ENDING, Fault.REFUSES_ENDING, Fault.REFUSES_WRITES])
def test_the_body_is_given_back_even_when_it_resists(body, connect, fault):
    camera = connect()
    before = body.state().properties
    camera.frame()
    body.inject(fault, times=2)
    camera.close()
    assert (body.state().properties, body.state().host_control) == (before, False)


def test_a_card_that_cannot_be_restored_is_reported(body, camera, caplog):
    body.inject(Fault.REFUSES_WRITES)
    camera.close()
    assert "still be recording to its memory" in caplog.text
    body.set_property(Property.LIVE_VIEW_MODE, nikon.HAND_HELD)
    body.set_property(Property.RECORDING_MEDIA, nikon.CARD)


def test_a_new_lens_or_aperture_is_seen_at_once(body, camera, sent):
    body.turn_ring(1500)
    first = camera.identity()
    wide_open = sharpness([camera.frame() for _ in range(4)][-1])
    try:
        body.set_property(Property.F_NUMBER, 800)
        assert camera.identity().f_number == 8
        assert sharpness(camera.frame()) > 2 * wide_open
        body.change_lens(77)
        assert camera.identity().lens == first.lens.replace("id14", "id77")
    finally:
        body.set_property(Property.F_NUMBER, 280)
        body.change_lens(14)
