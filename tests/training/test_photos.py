from PIL import Image

from autofocus.training import photos
from autofocus.training.photos import load_photo, load_photos


def test_a_large_folder_is_sampled_evenly_and_up_to_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(photos, "MOST_PHOTOS", 4)
    (tmp_path / "album.jpg").mkdir()
    for number in range(6):
        Image.new("RGB", (10 + number, 8)).save(tmp_path / f"{number}.png")
    assert [photo.shape[1] for photo in load_photos(tmp_path)] == [10, 11, 13, 14]


def test_many_photographs_share_one_budget_of_pixels(tmp_path, monkeypatch):
    monkeypatch.setattr(photos, "MOST_PIXELS", 3 * 20 * 30)
    for number in range(3):
        Image.new("RGB", (60, 40)).save(tmp_path / f"{number}.png")
    assert [photo.shape for photo in load_photos(tmp_path)] == [(20, 30, 3)] * 3


def test_a_large_grey_photograph_is_shrunk_to_linear_rgb(tmp_path):
    Image.new("L", (2048, 64), 188).save(tmp_path / "grey.png")
    photo = load_photo(tmp_path / "grey.png")
    assert photo.shape == (32, 1024, 3)
    assert abs(photo - 0.503).max() < 0.001
