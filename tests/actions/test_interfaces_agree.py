"""The command, the Python API and the HTTP API leave the same site and the same audit log, and refuse alike."""

from datetime import date

import pytest

from eigenwatch import EigenwatchError
from eigenwatch.common.names import derived_id
from tests.dashboard.served import PASSWORD


class Python:
    def __init__(self, served, _):
        self.site = site = served.site
        self.add_camera, self.change_camera, self.remove_camera = (
            site.add_camera,
            site.change_camera,
            site.remove_camera,
        )
        self.rename, self.merge, self.forget = site.rename, site.merge, site.forget
        self.set_role, self.remove_user = site.accounts.set_role, site.accounts.remove_user

    def enrol(self, name, photo):
        if (outcome := self.site.enroll(photo, name=name).photos[0]).status == "refused":
            raise EigenwatchError(outcome.reason)

    def consent(self, name, reference, expires):
        self.site.consent(name, reference=reference, expires=date.fromisoformat(expires))

    def export_visits(self):
        return "".join(self.site.visits_csv())

    def add_user(self, name):
        self.site.accounts.add_user(name, PASSWORD)


class Commands:
    def __init__(self, _, command):
        self._command = command

    def _run(self, *arguments):
        if (result := self._command(*arguments, status=None, typed=PASSWORD)).returncode:
            raise EigenwatchError(result.stderr)
        return result.stdout

    def add_camera(self, name, url, substream=None):
        self._run("cameras", "add", name, url, *(["--substream", substream] if substream else []))

    def change_camera(self, name, url):
        self._run("cameras", "change", name, "--url", url)

    def remove_camera(self, name):
        self._run("cameras", "remove", name)

    def enrol(self, name, photo):
        self._run("enroll", "--name", name, photo)

    def rename(self, name, new_name):
        self._run("people", "rename", name, new_name)

    def consent(self, name, reference, expires):
        self._run("people", "consent", name, "--reference", reference, "--expires", expires)

    def merge(self, name, into, consent_of=None):
        self._run("people", "merge", name, into, *(["--consent-of", consent_of] if consent_of else []))

    def forget(self, name):
        self._run("people", "forget", name, "--yes")

    def export_visits(self):
        return self._run("visits", "--csv")

    def add_user(self, name):
        self._run("users", "add", name)

    def set_role(self, name, role):
        self._run("users", "set-role", name, role)

    def remove_user(self, name):
        self._run("users", "remove", name)


class Http:
    def __init__(self, served, _):
        self._client, self._site = served.admin, served.site

    def _ask(self, method, path, json=None, **options):
        if (answer := self._client.request(method, f"/api/{path}", json=json, **options)).is_error:
            raise EigenwatchError(answer.json()["detail"])
        return answer.text

    def _id(self, name):
        return self._site.person(name).id

    def add_camera(self, name, url, substream=None):
        self._ask("POST", "cameras", {"name": name, "url": url, "substream": substream})

    def change_camera(self, name, url):
        self._ask("PATCH", f"cameras/{derived_id(name)}", {"url": url})

    def remove_camera(self, name):
        self._ask("DELETE", f"cameras/{derived_id(name)}")

    def enrol(self, name, photo):
        self._ask("POST", "people", data={"name": name}, files={"photo": photo.read_bytes()})

    def rename(self, name, new_name):
        self._ask("PATCH", f"people/{self._id(name)}", {"name": new_name})

    def consent(self, name, reference, expires):
        self._ask("PUT", f"people/{self._id(name)}/consent", {"consent": reference, "expires": expires})

    def merge(self, name, into, consent_of=None):
        choice = {"into": self._id(into), "consent_of": consent_of and self._id(consent_of)}
        self._ask("POST", f"people/{self._id(name)}/merge", choice)

    def forget(self, name):
        self._ask("DELETE", f"people/{self._id(name)}")

    def export_visits(self):
        return self._ask("GET", "visits.csv")

    def add_user(self, name):
        self._ask("POST", "users", {"name": name, "password": PASSWORD})

    def set_role(self, name, role):
        self._ask("PATCH", f"users/{self._site.accounts.user(name).id}", {"role": role})

    def remove_user(self, name):
        self._ask("DELETE", f"users/{self._site.accounts.user(name).id}")


def refused(cause):
    return pytest.raises(EigenwatchError, match=cause)


@pytest.mark.parametrize("kind", ["embedded"], indirect=True)
@pytest.mark.parametrize("interface", [Python, Commands, Http])
def test_one_operators_day(served, command, cast, interface):
    operator, site = interface(served, command), served.site
    before = len(site.audit())

    operator.add_camera("door", "rtsp://me:secret@camera.invalid/main", substream="rtsp://camera.invalid/small")
    with refused("already a camera"):
        operator.add_camera("door", "rtsp://camera.invalid/other")
    with refused("type the password"):
        operator.change_camera("door", url="rtsp://me:***@elsewhere.invalid/")
    operator.change_camera("door", url="rtsp://camera.invalid/new")
    assert [(c.url, c.substream) for c in site.cameras()] == [
        ("rtsp://camera.invalid/new", "rtsp://camera.invalid/small")
    ]
    operator.remove_camera("door")

    for name, photo in (("Ann", cast["Ann"][0]), ("Anne", cast["Ann"][1]), ("Bob", cast["Bob"][0])):
        operator.enrol(name, photo)
    with refused("does not match"):
        operator.enrol("Ann", cast["stranger"][0])
    with refused("already named"):
        operator.rename("Bob", "ann")
    operator.rename("Ann", "Ann Lee")
    operator.consent("Anne", "form 12", "2999-01-31")
    with refused("consents differ"):
        operator.merge("Anne", "Ann Lee")
    operator.merge("Anne", "Ann Lee", consent_of="Anne")
    operator.forget("Bob")
    assert [(each.name, each.photos, each.consent) for each in site.people()] == [("Ann Lee", 2, "form 12")]
    assert "id,start,end" in operator.export_visits()

    operator.add_user("Vera")
    operator.set_role("Vera", "admin")
    with refused("last admin"):
        operator.remove_user("Vera")

    assert [(entry.action, entry.detail) for entry in reversed(site.audit())][before:] == [
        ("save camera", "added"),
        ("save camera", "changed url"),
        ("remove camera", None),
        *[("enrol", None)] * 3,
        ("rename", None),
        ("consent", "expires 2999-01-31 00:00"),
        ("merge", "expires 2999-01-31 00:00"),
        ("forget", None),
        ("export", None),
        ("add user", "viewer"),
        ("set role", "from viewer to admin"),
    ]
