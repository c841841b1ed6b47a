import json
import os
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from autofocus.cli.main import main
from autofocus.errors import BadProfile
from autofocus.optics.lens import Lens
from autofocus.profile import store
from autofocus.profile.schema import Equipment, Profile
from autofocus.profile.store import fingerprint, load_profile, profile_for, save_profile
from tools.derive_profiles import shipped_profiles

CLEAN = """\
format_version: 1
name: mine
sign_known: true
lens:
  focal_length_mm: 50
  f_number: 2.8
  focus_shift_dioptres: [0.001, 0, -0.02]
sensor:
  pixel_pitch_um: 8.46
  width_px: 4256
  height_px: 2832
"""


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "profile.yaml").write_bytes(text.encode(encoding))
        return load_profile(tmp_path)

    return load


def install(name, made_for, trained=True):
    folder = save_profile(Profile(name, made_for=made_for)).folder
    if trained:
        (folder / "best.npz").touch()
    return folder


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("format", "\ufeffformat"),
        ("\n", "\r\n"),
        ("2.8", "f/2.8"),
        ("2.8", "F2,8"),
        ("0.001", "1e-3"),
        ("8.46", "8,46"),
        ("-0.02", "\u22120.02"),
        ("50", "'50'"),
        ("50", "050"),
        ("true", "Yes"),
        ("lens:", "live_view:\nlens:  # mine"),
    ],
)
def test_yaml_as_people_type_it_reads_like_clean_yaml(load, clean, typed):
    profile = load(CLEAN.replace(clean, typed))
    assert profile.lens == Lens(50, 2.8, focus_shift_dioptres=(0.001, 0, -0.02))
    assert profile == load(CLEAN) == load(CLEAN, "utf-16")


@pytest.mark.parametrize(
    ("clean", "typed", "message"),
    [
        ("f_number", "f_numbr", "lens.f_numbr is not a known key. Did you mean f_number?"),
        ("  f_number: 2.8\n", "", "lens.f_number is missing"),
        ("2.8", "0", "lens.f_number must be a number at least 0.5 and at most 128, not '0'"),
        ("2.8", "nan", "lens.f_number must be a number"),
        ("4256", "4,256", "sensor.width_px must be a whole number"),
        ("8.46", "0.00846", "pixel_pitch_um must be in micrometres"),
        ("0.001, 0,", "0,001, 0,", "each need 3 values"),
        ("name: mine", "name: mine\nname: yours", "name is given twice"),
        ("name: mine", "name: mine\nfolder: /", "folder is not a known key"),
        ("name: mine", "name: mine\ninput: jpeg", "input must be preview or raw"),
        ("name: mine", "name: mine\norigins: {lens.f_number: guess}", "measured, published or"),
        ("name: mine", "name: mine\norigins: {lens.fnumber: measured}", "lens.fnumber"),
        ("version: 1", "version: 2", "newer autofocus"),
        ("  f_number", "\tf_number", "line 6 is not valid YAML"),
        (CLEAN, "", "`key: value` lines"),
        (CLEAN, "- " * 1000, "nested too deeply"),
        (CLEAN, "#" * 300_000, "over 256,000 bytes"),
    ],
    ids=lambda text: text[:20],
)
def test_errors_name_the_file_the_key_and_what_is_allowed(load, clean, typed, message):
    with pytest.raises(BadProfile, match=r"profile\.yaml: .*" + re.escape(message)):
        load(CLEAN.replace(clean, typed))


@given(text=st.text(min_size=1), shift=st.floats(-1, 1))
def test_a_saved_profile_reads_back(tmp_path_factory, text, shift):
    lens = Lens(50, 2, focus_shift_dioptres=(shift, 0, 0))
    profile = Profile(text, text, made_for=Equipment(text), lens=lens)
    saved = save_profile(profile, tmp_path_factory.mktemp("p"))
    assert replace(load_profile(saved.folder), origins={}) == saved
    assert fingerprint(load_profile(saved.folder)) == fingerprint(profile)


def test_the_example_in_the_docs_is_a_valid_profile(load):
    page = (Path(__file__).parents[2] / "docs" / "profiles.md").read_text(encoding="utf-8")
    profile = load(page.split("```yaml")[1].split("```")[0])
    assert profile.lens == Lens(85, 1.8, focus_shift_dioptres=(0.008, 0, 0.006))


def test_saving_keeps_every_earlier_version():
    for description in ("first", "second", "second", "third"):
        folder = save_profile(Profile("mine", description)).folder
    kept = [load_profile(path).description for path in sorted(folder.iterdir())]
    assert kept == ["third", "first", "second"]


@pytest.mark.parametrize("name", ["../mine", "/mine", "..", " "])
def test_a_name_cannot_leave_the_users_folder(name):
    with pytest.raises(BadProfile, match="plain name"):
        save_profile(Profile(name))


def test_filters_are_refused_after_an_edit_that_matters(load):
    recorded = fingerprint(load(CLEAN))
    store.check_fingerprint(load(CLEAN.replace("mine", "renamed # note")), recorded)
    with pytest.raises(BadProfile, match=r"autofocus train \S+ --output \S+"):
        store.check_fingerprint(load(CLEAN.replace("2.8", "4")), recorded)


def test_the_most_specific_trained_profile_is_picked():
    install("body", Equipment("Z6"))
    install("portrait", Equipment("Z6", "85mm f/1.8", 85, 1.8))
    install("untrained", Equipment("Z6", "85mm f/1.8", 85, 4), trained=False)
    (install("broken", None) / "profile.yaml").write_text("?")
    assert profile_for("Nikon Z6", "85mm f/1.8", 85, 1.8) == "portrait"
    assert profile_for("Nikon Z6", "85mm f/1.8", 85, 4) == "body"
    assert profile_for("Nikon Z6", "85mm f/1.8", None, None) == "body"
    assert profile_for("Nikon D7000", "50mm", 50, 2.8) == "generic"


@pytest.mark.parametrize("names", [("a", "z"), ("z", "a")])
def test_of_equal_profiles_the_one_saved_last_is_picked(names):
    for saved_s, name in enumerate(names):
        os.utime(install(name, Equipment("Z6")) / "profile.yaml", (saved_s, saved_s))
    assert profile_for("Z6", None, None, None) == names[-1]


@pytest.mark.parametrize("body", ["D700", "NIKON D700", "Nikon DSC D700 (PTP mode)"])
def test_a_body_fits_under_each_of_its_names(body):
    install("mine", Equipment(body, None, 85, 4))
    assert profile_for("D700", "85mm f/1.8 id3", 85, 4) == "mine"
    assert profile_for("D7000", "85mm f/1.8 id3", 85, 4) == "generic"


def test_a_decimal_comma_in_brackets_is_named(load):
    for lens in ("f_number: 2,8", "f_number: 2, spherical_um: [0,08, 0, 0,06]"):
        with pytest.raises(BadProfile, match=r"In brackets (2,8|0,08) is two values"):
            load(f"format_version: 1\nname: a\nlens: {{focal_length_mm: 50, {lens}}}")


def test_stale_filters_are_not_listed_as_trained(capsys, tmp_path):
    path = shutil.copytree(store.SHIPPED / "d700-sigma50", tmp_path / "mine") / "profile.yaml"
    for f_number, trained in ("2.8", True), ("4", False):
        path.write_text(path.read_text().replace("f_number: 2.8", f"f_number: {f_number}"))
        assert main(["profiles", str(path), "--json"]) == 0
        out, err = capsys.readouterr()
        assert (json.loads(out)["trained"], "Retrain" in err) == (trained, not trained)


def test_the_command_lists_every_profile_and_names_a_broken_one(capsys):
    install("[bold]mine", Equipment("Z6", f_number=1.8))
    (install("broken", None) / "profile.yaml").write_text("?")
    assert main(["profiles"]) == 0
    out, err = capsys.readouterr()
    assert all(text in out for text in ("[bold]mine", "Z6, f/1.8", "broken", "d700-sigma50-raw"))
    assert "broken/profile.yaml" in err


def test_the_command_shows_values_with_their_origins(capsys, load):
    assert main(["profiles", "d700-sigma50-raw", "--json"]) == 0
    shown = json.loads(capsys.readouterr().out)
    assert shown["sensor"]["samples_per_degree"] == 91.5
    assert shown["origins"]["lens.spherical_um"].startswith("assumed")
    assert main(["profiles", "d700-sigma50"]) == 0
    assert load(capsys.readouterr().out).lens == load_profile("d700-sigma50").lens
    assert main(["profiles", "nonesuch"]) == 2
    assert "generic" in capsys.readouterr().err


@pytest.mark.real_data
def test_the_shipped_figures_are_those_derived_from_the_published_ones(data):
    for derived in shipped_profiles(data):
        assert fingerprint(derived) == fingerprint(load_profile(derived.name))
