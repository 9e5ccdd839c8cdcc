"""Photos and names as users really have them."""

import io
import os
import shutil
import unicodedata

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from eigenwatch import Site
from eigenwatch.actions.photo_faces import faces_in
from eigenwatch.common.errors import InputError
from eigenwatch.vision.photos import read_photo
from eigenwatch.vision.stack import built_in_stack, neural_stack

TURN = Image.Transpose
STORED_FOR_ORIENTATION = {
    2: TURN.FLIP_LEFT_RIGHT,
    3: TURN.ROTATE_180,
    4: TURN.FLIP_TOP_BOTTOM,
    5: TURN.TRANSPOSE,
    6: TURN.ROTATE_90,
    7: TURN.TRANSVERSE,
    8: TURN.ROTATE_270,
}


def saved(image, format="JPEG", **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def oriented(image, orientation, format="JPEG"):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return saved(image.transpose(STORED_FOR_ORIENTATION[orientation]), format, exif=exif)


def heic(image):
    pillow_heif.from_pillow(image).save(file := io.BytesIO(), quality=90)
    return file.getvalue()


def cut_out(image):
    """Transparent around the head, with other colours left underneath."""
    pixels = np.array(image.convert("RGBA"))
    pixels[:, :70] = pixels[:, -70:] = (255, 0, 255, 0)
    return saved(Image.fromarray(pixels), "PNG")


FORMS = {
    **{f"orientation {n}": lambda image, n=n: oriented(image, n) for n in STORED_FOR_ORIENTATION},
    **{
        f"{turn.name} untagged": lambda image, turn=turn: saved(image.transpose(turn))
        for turn in (TURN.ROTATE_90, TURN.ROTATE_180, TURN.ROTATE_270)
    },
    "png with orientation": lambda image: oriented(image, 6, "PNG"),
    "heic": heic,
    "webp": lambda image: saved(image, "WEBP"),
    "avif": lambda image: saved(image, "AVIF"),
    "transparent": cut_out,
    "palette": lambda image: saved(image.convert("P", palette=Image.Palette.ADAPTIVE), "PNG"),
    "grey": lambda image: saved(image.convert("L")),
    "16-bit": lambda image: saved(Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 257), "PNG"),
    "cmyk": lambda image: saved(image.convert("CMYK")),
    "two pictures in one jpeg": lambda image: saved(image, "MPO", save_all=True, append_images=[image]),
    "48 megapixels": lambda image: saved(image.resize((6000, 8000))),
    "tight": lambda image: saved(image.crop((88, 120, 272, 344))),
}


@pytest.fixture(scope="module")
def portrait(cast):
    image = Image.new("RGB", (360, 480), (70, 80, 90))
    image.paste(Image.open(cast["Ann"][1]).resize((184, 224), Image.Resampling.BICUBIC), (88, 120))
    return image


@pytest.fixture(
    scope="module", params=["neural", "built in"] if os.environ.get("EIGENWATCH_TEST_DATA") else ["built in"]
)
def stack(request):
    return neural_stack(request.getfixturevalue("weights")) if request.param == "neural" else built_in_stack()


@pytest.mark.parametrize("form", FORMS)
def test_any_ordinary_form_of_a_photo_gives_the_same_face(stack, portrait, form):
    (clean,), (face,) = faces_in(stack, saved(portrait, quality=95)), faces_in(stack, FORMS[form](portrait))
    assert face.embedding.vector @ clean.embedding.vector > 0.9


def test_our_own_crops_are_found_again(stack, portrait):
    (clean,) = faces_in(stack, saved(portrait))
    assert faces_in(stack, clean.crop.jpeg)[0].embedding.vector @ clean.embedding.vector > 0.9


def test_a_box_is_in_the_files_own_pixels(stack, portrait):
    left, top, width, height = faces_in(stack, saved(portrait))[0].box
    large = faces_in(stack, saved(portrait.resize((4320, 5760))))[0].box
    sideways = faces_in(stack, saved(portrait.transpose(TURN.ROTATE_90)))[0].box
    assert np.allclose(np.divide(large, 12), (left, top, width, height), atol=20)
    assert np.allclose(sideways, (top, 360 - left - width, height, width), atol=20)


def test_folders_as_users_keep_them_enrol_once_and_can_be_removed(cli, orl, tmp_path):
    names = ["Mary O'Neil Jr.", "José Ñúñez", "李 小龍", "Иван", "a#+ <b>"]
    folder = tmp_path / "my photos (2027) é"
    for name, photos in zip(names, orl.values(), strict=False):
        person = folder / unicodedata.normalize("NFD", name)
        person.mkdir(parents=True)
        Image.open(photos[0]).save(person / "IMG 1.final.JPG", "PNG")
        shutil.copy(person / "IMG 1.final.JPG", person / "copy")
        for clutter in (".DS_Store", "Thumbs.db", "._IMG 1.final.JPG", "../.DS_Store"):
            (person / clutter).write_bytes(b"\0\1")
    assert sorted(photo["status"] for photo in cli.json("enroll", folder)) == ["already enrolled"] * 5 + ["taken"] * 5
    assert {(photo["status"], photo["model"]) for photo in cli.json("enroll", folder)} == {("already enrolled", None)}
    assert {(person["name"], person["photos"]) for person in cli.json("people", "list")} == {
        (name, 1) for name in names
    }
    with Site(cli.site) as site:
        for name in names:
            site.forget(name.upper())
        assert site.people() == []


@pytest.mark.parametrize("name", ["", "  ", "x" * 101, "a\0b"])
def test_a_name_past_the_limits_is_refused(tmp_path, cast, name):
    with Site(tmp_path) as site, pytest.raises(InputError, match="name"):
        site.enroll(cast["Ann"][0], name=name)


@pytest.mark.parametrize("side", [12_000, 20_000])
def test_a_small_file_that_decodes_to_a_huge_picture_is_refused_undecoded(side):
    with pytest.raises(InputError, match="over the limit of 80 megapixels"):
        read_photo(saved(Image.new("1", (side, side)), "PNG")[:200])


@pytest.mark.parametrize("size", [(1, 1), (1, 3000), (9000, 2), (15, 15)])
def test_a_sliver_of_a_picture_has_no_face(stack, size):
    with pytest.raises(InputError, match="no face"):
        faces_in(stack, saved(Image.new("RGB", size)))
