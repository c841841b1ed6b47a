import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from PIL.ExifTags import IFD, Base

from autofocus.imagefiles.picture import BadImage
from autofocus.imagefiles.reader import read_picture
from tests.dng import write_dng

DEEP = np.random.default_rng(0).integers(0, 65536, (40, 56, 3), np.uint16)
SHALLOW = (DEEP >> 8).astype(np.uint8)


@pytest.mark.parametrize("pixels", [DEEP, SHALLOW, DEEP[..., 0].copy(), SHALLOW[..., 0].copy()])
def test_png_and_tiff_keep_every_bit(pixels, tmp_path):
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(pixels))
    tifffile.imwrite(tmp_path / "b.tif", pixels, compression="lzw", byteorder=">")
    tifffile.imwrite(tmp_path / "c.TIFF", pixels, bigtiff=True)
    for path in tmp_path.iterdir():
        picture = read_picture(path)
        assert picture.pixels.dtype == pixels.dtype
        assert np.array_equal(picture.pixels, pixels)


def test_planar_float_inverted_and_12_bit_tiffs_read_as_plain_ones(tmp_path):
    path, grey = tmp_path / "a.tif", DEEP[..., 0]
    for pixels, options, expected in [
        (np.moveaxis(DEEP, -1, 0), {"planarconfig": "separate", "photometric": "rgb"}, DEEP),
        (np.float32(grey / 65535), {}, grey),
        (~grey, {"photometric": "miniswhite"}, grey),
        (grey >> 4, {"bitspersample": 12}, grey),
    ]:
        tifffile.imwrite(path, pixels, **options)
        assert read_picture(path).pixels == pytest.approx(expected.astype(float), abs=16)


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_palettes_are_looked_up(suffix, tmp_path):
    image = Image.fromarray(SHALLOW).quantize(200)
    image.save(tmp_path / f"a.{suffix}")
    pixels = read_picture(tmp_path / f"a.{suffix}").pixels
    assert np.array_equal(pixels >> 8 * (pixels.itemsize - 1), image.convert("RGB"))


@pytest.mark.parametrize(("mode", "suffix"), [("RGBA", "png"), ("LA", "png"), ("RGBA", "tif")])
def test_alpha_becomes_a_mask(mode, suffix, tmp_path):
    path, image = tmp_path / f"a.{suffix}", Image.fromarray(SHALLOW).convert(mode)
    image.save(path)
    assert read_picture(path).transparent is None
    image.putalpha(Image.fromarray(np.uint8(255 * (DEEP[..., 0] > 9999))))
    image.save(path)
    picture = read_picture(path)
    assert np.array_equal(picture.transparent, DEEP[..., 0] <= 9999)
    assert np.array_equal(picture.pixels, image.convert(mode[:-1]))


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(suffix, orientation, tmp_path):
    path, exif = tmp_path / f"a.{suffix}", Image.Exif()
    exif[Base.Orientation] = orientation
    Image.fromarray(SHALLOW).save(path, exif=exif)
    with Image.open(path) as image:
        assert np.array_equal(read_picture(path).pixels, ImageOps.exif_transpose(image))


def test_exif_gives_camera_aperture_and_scale(tmp_path):
    exif = Image.Exif()
    exif.update({Base.Make: "NIKON CORPORATION", Base.Model: "NIKON D700"})
    exif.get_ifd(IFD.Exif).update(
        {
            Base.FNumber: 2.8,
            Base.FocalLength: 50.0,
            Base.FocalLengthIn35mmFilm: 0,
            Base.FocalPlaneXResolution: 1182.0,
            Base.FocalPlaneResolutionUnit: 3,
        }
    )
    Image.fromarray(SHALLOW).save(tmp_path / "misnamed.png", "JPEG", exif=exif)
    stated = read_picture(tmp_path / "misnamed.png").metadata
    assert (stated.camera, stated.f_number, stated.focal_length_mm) == ("NIKON D700", 2.8, 50)
    assert stated.focal_length_35mm is None
    assert stated.pixel_pitch_um == pytest.approx(8.46, abs=0.001)


def test_damaged_exif_does_not_lose_the_picture(tmp_path):
    Image.fromarray(SHALLOW).save(tmp_path / "a.jpg", exif=b"Exif\0\0nonsense here")
    assert read_picture(tmp_path / "a.jpg").pixels.shape == SHALLOW.shape


def test_a_raw_file_gives_camera_aperture_and_scale(tmp_path):
    path = write_dng(tmp_path / "a.dng", DEEP[..., 0], f_number=5.6, focal_length_mm=85, pitch_um=6)
    stated = read_picture(path).metadata
    assert (stated.camera, stated.f_number, stated.focal_length_mm) == ("Simulated Body", 5.6, 85)
    assert stated.pixel_pitch_um == pytest.approx(6)


@pytest.mark.parametrize("order", ["RGGB", "BGGR", "GRBG", "GBRG"])
@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_any_bayer_order_becomes_upright_levelled_rggb(order, orientation, tmp_path):
    cell = np.reshape([{"R": 10_000, "G": 30_000, "B": 50_000}[each] for each in order], (2, 2))
    mosaic = np.tile(cell, (30, 40))
    mosaic[:10, :10] = 65535
    path = write_dng(
        tmp_path / "a.dng", mosaic, order=order, black=512, white=15000, orientation=orientation
    )
    picture = read_picture(path)
    assert picture.is_mosaic
    assert picture.pixels[20:22, 20:22].ravel() == pytest.approx([1e4, 3e4, 3e4, 5e4], abs=3)
    assert picture.pixels[{1: (0, 0), 3: (-1, -1), 6: (0, -1), 8: (-1, 0)}[orientation]] == 65535
    assert (picture.pixels.shape[0] > picture.pixels.shape[1]) == (orientation > 4)


@pytest.mark.real_data
def test_a_real_dng_has_equal_greens_and_no_made_up_aperture(data):
    picture = read_picture(data / "camera" / "colorchart.dng")
    red, green, other_green, _ = picture.pixels.reshape(578, 2, 867, 2).mean(axis=(0, 2)).flat
    assert red < green == pytest.approx(other_green, rel=0.01)
    assert (picture.metadata.camera, picture.metadata.f_number) == ("Canon EOS Kiss X4", None)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "dng"])
@pytest.mark.parametrize("share", [0, 0.002, 0.02, 0.5])
def test_a_file_cut_short_is_named(suffix, share, tmp_path):
    path = tmp_path / f"cut.{suffix}"
    write_dng(path, DEEP[..., 0]) if suffix == "dng" else Image.fromarray(SHALLOW).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(BadImage, match=rf"cut\.{suffix}: .*Copy it again"):
        read_picture(path)


def test_what_is_no_picture_is_named(tmp_path):
    (tmp_path / "notes.txt").write_text("not a picture\n" * 99)
    for name, cause in [
        ("notes.txt", "not a whole JPEG"),
        ("gone.jpg", "No such"),
        ("", "not a file"),
    ]:
        with pytest.raises(BadImage, match=cause):
            read_picture(tmp_path / name)


def test_an_oversized_image_is_refused_from_its_header(tmp_path):
    png = bytearray(imagecodecs.png_encode(SHALLOW))
    png[16:24] = struct.pack(">II", 20_000, 20_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "huge.png").write_bytes(png)
    with pytest.raises(BadImage, match="20000x20000 pixels, over the limit"):
        read_picture(tmp_path / "huge.png")
