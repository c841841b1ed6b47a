import json

import numpy as np
import pytest

from autofocus import Estimator
from autofocus.cli.main import main
from autofocus.optics.textures import generated_scene
from autofocus.profile.store import SHIPPED, load_profile


def test_training_needs_no_photographs_is_seeded_and_loses_nothing(tmp_path, capsys):
    output = tmp_path / "mine"
    for _ in range(2):
        assert (
            main(["train", "generic", "--output", str(output), "--patches", "3000", "--json"]) == 0
        )
        assert json.loads(capsys.readouterr().out)["profile"] == "mine"
    first, second = (np.load(output / name) for name in ("best.npz.1", "best.npz"))
    assert all(np.array_equal(first[key], second[key]) for key in first)
    rng, renderer = np.random.default_rng(9), load_profile("d700-sigma50").renderer()
    scene = generated_scene(rng, 128, 320, "leaves")
    for method in ("best", "ama"):
        for blur_px in (4, 12):
            frame = renderer.render(scene, blur_px / renderer.blur_px_per_dioptre, rng)
            found = np.median(Estimator.load(output, method).estimate(frame).blur)
            assert found == pytest.approx(blur_px, rel=0.4)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--patches", "10"], "2,000 to"),
        (["--seed", "-1"], "0 or more"),
        (["--photos", "absent"], "not a folder"),
        (["--reverse"], "--sweeps"),
        (["--sweeps", "a", "b", "--photos", "c"], "do not apply"),
        (["--sweeps", "absent"], "absent"),
    ],
)
def test_bad_usage_writes_nothing(tmp_path, capsys, arguments, cause):
    assert main(["train", "generic", "--output", str(tmp_path / "new"), *arguments]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "new").exists()


def test_an_unfit_output_is_refused_before_any_work(tmp_path, capsys):
    (tmp_path / "file").touch()
    for output, cause in (tmp_path / "file", "Cannot write"), (SHIPPED / "generic", "shipped"):
        assert main(["train", "generic", "--output", str(output)]) == 2
        assert cause in capsys.readouterr().err
