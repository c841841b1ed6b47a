import pytest

from autofocus.errors import BadInput
from autofocus.service.settings import default_settings_file, load_settings


def test_options_override_the_file_whose_paths_are_its_own():
    path = default_settings_file()
    path.parent.mkdir()
    path.write_text("format_version: 1\nmode: continuous\ncamera: sim\nrecord: takes\n")
    settings = load_settings(camera="virtual", mode=None)
    assert (settings.camera, settings.mode) == ("virtual", "continuous")
    assert settings.record == str(path.parent / "takes")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("mod: single", "Did you mean mode"),
        ("web: 70000", "web"),
        ("region: [0.9, 0.9, 0.5, 0.5]", "outside the frame"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, line, cause):
    (tmp_path / "d.yaml").write_text(f"format_version: 1\n{line}\n")
    with pytest.raises(BadInput, match=cause):
        load_settings(tmp_path / "d.yaml")


def test_a_bad_option_is_named():
    with pytest.raises(BadInput, match="record_limit_mb"):
        load_settings(record_limit_mb=float("nan"))
