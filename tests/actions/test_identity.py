"""A face that does not match a person's other photos never joins them silently."""

import shutil

import pytest
from PIL import Image

from eigenwatch.common.errors import InputError


def photos_by_name(site):
    return {person.name: person.photos for person in site.people()}


def names(site, *photos):
    return [face.person for face in site.identify(*photos)]


def with_bystander(file, subject, bystander):
    """The bystander's face is twice as wide, on the right."""
    picture = Image.new("RGB", (620, 420), (90, 90, 90))
    picture.paste(Image.open(subject).resize((138, 168)), (50, 120))
    picture.paste(Image.open(bystander).resize((276, 336)), (290, 40))
    picture.save(file)
    return file


def folder_of(root, **people):
    for name, photos in people.items():
        (root / name).mkdir(parents=True)
        for number, photo in enumerate(photos):
            shutil.copy(photo, root / name / f"{number}{photo.suffix}")
    return root


def test_a_second_person_of_the_same_name_is_refused_until_the_operator_says_so(household, command, cast):
    site, other = household.site, cast["stranger"]
    refused = command("enroll", "--name", "ann", other[0], status=1).stderr
    assert "does not match" in refused and "--another-person" in refused
    assert photos_by_name(site) == {"Ann": 1, "Bob": 1}
    for status in ("taken", "already enrolled"):
        (photo,) = command.json("enroll", "--name", "Ann", "--another-person", other[0])
        assert (photo["name"], photo["status"]) == ("Ann (2)", status)
    assert names(site, cast["Ann"][1], other[1]) == ["Ann", "Ann (2)"]
    with pytest.raises(InputError, match="not both"):
        site.enroll(other[1], name="Ann", same_person=True, another_person=True)


def test_photos_are_added_by_id_and_the_operator_can_vouch_for_one(household, cast):
    ann = household.site.person("Ann").id

    def add(photo, person=ann, **said):
        return household.admin.post(f"/api/people/{person}/samples", files={"photo": photo.read_bytes()}, data=said)

    assert add(cast["Ann"][1]).json()["photos"][0]["status"] == "taken"
    assert add(cast["stranger"][0]).status_code == 409
    assert add(cast["stranger"][0], same_person=True).status_code == 200
    assert add(cast["Ann"][2], person="nobody").status_code == 404
    assert photos_by_name(household.site) == {"Ann": 3, "Bob": 1}
    assert [entry.detail for entry in household.site.audit(2)] == ["same person", None]
    large = household.admin.post(f"/api/people/{ann}/samples", files={"photo": bytes(2_000_000)})
    assert large.status_code == 422


def test_a_folder_of_unsorted_faces_becomes_nobody(household, orl, tmp_path):
    cy, di, ed, flo, gus = list(orl.values())[2:7]
    mixed = [di[0], ed[0], ed[1], flo[0], gus[0]]
    folder = folder_of(tmp_path / "faces", Cy=[*cy[:3], gus[1]], train=flo[1:2], inbox=mixed, Two=[di[1], ed[2]])
    refused = [photo for photo in household.site.enroll(folder).photos if photo.status == "refused"]
    assert photos_by_name(household.site) == {"Ann": 1, "Bob": 1, "Cy": 3}
    reasons = {photo.name: photo.reason for photo in refused}
    assert len(refused) == 9 and "unsorted faces" in reasons["train"] and "does not match" in reasons["Cy"]
    assert "different people" in reasons["inbox"] == reasons["Two"]


@pytest.mark.usefixtures("weights")
def test_a_larger_bystander_is_not_taken_for_the_person(household, orl, cast, tmp_path):
    site, (cy, di, ed) = household.site, list(orl.values())[2:5]
    (photo,) = site.enroll(with_bystander(tmp_path / "a.png", cast["Ann"][1], cy[0]), name="Ann").photos
    assert (photo.status, photo.face, photo.warning) == ("taken", 1, "")
    (photo,) = site.enroll(with_bystander(tmp_path / "b.png", di[0], cy[0]), name="Ann").photos
    assert (photo.status, photo.mismatch) == ("refused", True)
    both = [with_bystander(tmp_path / f"{n}.png", di[n], other[0]) for n, other in enumerate((cy, ed))]
    assert [photo.face for photo in site.enroll(*both, name="Di").photos] == [1, 1]
    assert names(site, cy[1], ed[1], di[2]) == [None, None, "Di"]


@pytest.mark.usefixtures("weights")
def test_with_no_other_photo_it_says_which_face_it_took(household, command, orl, tmp_path):
    cy, di = list(orl.values())[2:4]
    said = command("enroll", "--name", "Cy", with_bystander(tmp_path / "a.png", di[0], cy[0])).stderr
    assert "it shows 2 faces; took the one" in said
    assert names(household.site, cy[1], di[1]) == ["Cy", None]
