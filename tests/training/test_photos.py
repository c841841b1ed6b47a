from PIL import Image

from autofocus.training import photos


def test_a_large_folder_is_sampled_evenly(tmp_path, monkeypatch):
    monkeypatch.setattr(photos, "MOST_PHOTOS", 3)
    for number in range(7):
        Image.new("RGB", (8 + number, 8)).save(tmp_path / f"{number}.png")
    assert [photo.shape[1] for photo in photos.load_photos(tmp_path)] == [8, 11, 14]
