import shutil
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from PIL import Image
from scipy.ndimage import gaussian_filter

from autofocus.errors import BadInput
from autofocus.estimation.estimator import Estimator
from autofocus.optics.lens import Lens
from autofocus.profile.store import SHIPPED, load_profile, user_folder
from autofocus.training.sweep_folds import scene_numbers
from autofocus.training.sweep_labels import label_sweep
from autofocus.training.sweeps import MOST_FRAMES_IN_ALL, train_from_sweeps
from tests.control.lens_rigs import texture

DEFOCUS_DIOPTRES = np.linspace(0.5, -0.5, 13)
COLOURED = Lens(50, 2.8, focus_shift_dioptres=(0.08, 0.0, -0.08))
PERFECT = Lens(50, 2.8)
ACHROMAT = Lens(50, 2, focus_shift_dioptres=(0.03, 0.0, 0.02), spherical_um=(0.1,) * 3)


def shoot(lens, seed, defocus):
    renderer = replace(load_profile(SHIPPED / "d700-sigma50").renderer(), lens=lens)
    return renderer.render(texture(seed), defocus, np.random.default_rng(seed))


def write_sweep(folder, lens, seed, defocus=DEFOCUS_DIOPTRES):
    folder.mkdir()
    for number, each in enumerate(defocus):
        (folder / f"f{number}.jpg").write_bytes(shoot(lens, seed, each))
    return folder


def train(folders, output, **options):
    return train_from_sweeps(load_profile("generic"), folders, output, **options)


@pytest.fixture(scope="module")
def sweeps(tmp_path_factory):
    parent = tmp_path_factory.mktemp("sweeps")
    return [write_sweep(parent / str(seed), COLOURED, seed) for seed in range(3)]


@pytest.mark.parametrize("reverse", [False, True])
def test_learns_the_sign_of_an_unseen_scene_from_the_order_of_the_files(sweeps, tmp_path, reverse):
    report = train(sweeps, tmp_path / "mine", reverse=reverse)
    assert (report.sign_known, report.sign_from) == (True, "the sweeps")
    estimator = Estimator.load(tmp_path / "mine")
    for defocus in (0.25, -0.25):
        estimate = estimator.estimate(shoot(COLOURED, 7, defocus))
        assert np.mean(estimate.sign == np.sign(defocus) * (-1 if reverse else 1)) > 0.8
        assert np.median(estimate.blur) == pytest.approx(0.25 * 15.87, rel=0.25)
        by_ama = Estimator.load(tmp_path / "mine", "ama").estimate(shoot(COLOURED, 7, defocus))
        assert np.median(by_ama.blur) == pytest.approx(0.25 * 15.87, rel=0.4)


def test_an_ordinary_lens_borrows_the_shipped_filters_that_one_sweep_bears_out(tmp_path):
    shutil.copytree(load_profile("generic").folder, user_folder("d700-sigma50"))  # hides that one
    report = train([write_sweep(tmp_path / "sweep", ACHROMAT, 0)], tmp_path / "mine")
    assert report.blur_from == report.sign_from == "d700-sigma50"
    estimator = Estimator.load(tmp_path / "mine")
    for defocus in (0.25, -0.25):
        estimate = estimator.estimate(shoot(ACHROMAT, 7, defocus))
        assert np.mean(estimate.sign == np.sign(defocus)) > 0.8
        assert np.median(estimate.blur) == pytest.approx(0.25 * 22.2, rel=0.1)
        assert np.isnan(estimate.magnitude).all()  # the lender's optics are not borrowed


def test_where_both_shipped_filters_fit_well_the_lens_model_wins(tmp_path):
    renamed = structs.replace(load_profile("generic"), description="as `calibrate lens` passes it")
    sweep = write_sweep(tmp_path / "sweep", PERFECT, 0)
    assert train_from_sweeps(renamed, [sweep], tmp_path / "mine").blur_from == "d700-sigma50"


def test_filters_and_a_cue_that_the_sweeps_contradict_are_dropped(tmp_path):
    (folder := tmp_path / "sweep").mkdir()
    for number in range(13):  # a microscope's blur: Gaussian, and alike on both sides
        sigma = 0.4 + 0.4 * abs(number - 6)
        levels = gaussian_filter(255 * texture() ** 0.45, (sigma, sigma, 0))
        Image.fromarray(levels.round().astype(np.uint8)).save(folder / f"{number}.png")
    report = train_from_sweeps(load_profile("d700-sigma50"), [folder], tmp_path / "mine")
    assert report.blur_from.startswith("generic")
    for method in ("best", "ama"):
        estimator = Estimator.load(tmp_path / "mine", method)
        assert not estimator.estimate(levels.round().astype(np.uint8)).lpmr.any()


def test_a_lens_with_no_cue_says_so_and_loses_no_earlier_profile(tmp_path):
    shutil.copytree(load_profile("generic").folder, tmp_path / "mine")
    earlier = (tmp_path / "mine" / "best.npz").read_bytes()
    report = train([write_sweep(tmp_path / "sweep", PERFECT, 0)], tmp_path / "mine")
    estimator = Estimator.load(tmp_path / "mine")
    assert not report.sign_known
    assert not estimator.profile.sign_known
    assert not estimator.estimate(shoot(PERFECT, 7, 0.25)).lpmr.any()
    assert (tmp_path / "mine" / "best.npz.1").read_bytes() == earlier


@pytest.mark.parametrize(
    ("defocus", "cause"),
    [
        ([0.2, 0, -0.2], "holds 3 pictures"),
        (np.linspace(0.9, 0.4, 6), "Nothing in .* passes through focus"),
        (np.linspace(1.5, -1.5, 5), "finer steps"),
    ],
)
def test_refuses_what_is_not_a_sweep(tmp_path, defocus, cause):
    with pytest.raises(BadInput, match=cause):
        train([write_sweep(tmp_path / "sweep", PERFECT, 0, defocus)], tmp_path / "mine")
    assert not (tmp_path / "mine").exists()


def test_names_a_stray_picture(sweeps, tmp_path):
    folder = shutil.copytree(sweeps[0], tmp_path / "sweep")
    Image.new("RGB", (100, 100)).save(folder / "thumbnail.jpg")
    with pytest.raises(BadInput, match=r"thumbnail\.jpg"):
        train([folder], tmp_path / "mine")


def test_names_both_sizes_when_the_stray_picture_comes_first(sweeps, tmp_path):
    folder = shutil.copytree(sweeps[0], tmp_path / "sweep")
    Image.new("L", (160, 120)).save(folder / "cover.jpg")
    with pytest.raises(BadInput, match=r"cover\.jpg is 160x120 in grey"):
        train([folder], tmp_path / "mine")


def test_one_scene_swept_three_times_does_not_vouch_for_a_cue(tmp_path):
    folders = [
        write_sweep(tmp_path / str(n), PERFECT, 0, np.linspace(0.5, -0.5, 13 + n)) for n in range(3)
    ]
    shutil.copytree(folders[0], tmp_path / "copy")
    estimator = Estimator.load("generic")
    other = write_sweep(tmp_path / "other", PERFECT, 1)
    labelled = [label_sweep(each, estimator) for each in (*folders, other, tmp_path / "copy")]
    assert scene_numbers(labelled).tolist() == [0, 0, 0, 1, 0]
    assert not train(folders, tmp_path / "mine").sign_known


def test_repeated_frames_are_not_taken_for_steps(sweeps, tmp_path):
    folder = shutil.copytree(sweeps[0], tmp_path / "sweep")
    for path in list(folder.iterdir()):
        shutil.copy(path, path.with_stem(f"{path.stem} copy"))
    clean, doubled = (label_sweep(each, Estimator.load()) for each in (sweeps[0], folder))
    assert np.array_equal(doubled.examples.blur_px, clean.examples.blur_px)


def test_warns_of_the_one_sweep_that_runs_the_other_way(tmp_path):
    right = write_sweep(tmp_path / "right", ACHROMAT, 0)
    wrong = write_sweep(tmp_path / "wrong", ACHROMAT, 1, DEFOCUS_DIOPTRES[::-1])
    train([right, wrong], tmp_path / "mine", warn=(warnings := []).append)
    [warning] = warnings
    assert f"{wrong} backwards" in warning


def test_stills_cannot_replace_filters_made_for_live_view(tmp_path):
    for number in range(5):
        Image.new("L", (1280, 852), 9 * number).save(tmp_path / f"{number}.jpg")
    with pytest.raises(BadInput, match="1280x852, unlike the Live View of d700-sigma50"):
        train_from_sweeps(load_profile("d700-sigma50"), [tmp_path], tmp_path / "mine")


def test_refuses_a_sweep_given_twice_and_too_many_frames_before_reading_any(sweeps, tmp_path):
    with pytest.raises(BadInput, match="given twice"):
        train([*sweeps, sweeps[0] / ".." / "0"], tmp_path / "mine")
    for number in range(MOST_FRAMES_IN_ALL):
        (tmp_path / f"{number}.jpg").touch()
    with pytest.raises(BadInput, match="frames in all"):
        train([sweeps[0], tmp_path], tmp_path / "mine")


def test_refuses_a_raw_profile(sweeps, tmp_path):
    raw = structs.replace(load_profile("generic"), input="raw")
    with pytest.raises(BadInput, match="raw mosaics"):
        train_from_sweeps(raw, sweeps, tmp_path)
