import mimetypes

from tests.dashboard.served import Served


def test_scripts_are_served_as_scripts_whatever_the_system_says(tmp_path):
    mimetypes.add_type("text/plain", ".js")  # as Windows' registry can
    with Served(tmp_path / "site") as served:
        assert served.anybody.get("/public/api.js").headers["content-type"].startswith("text/javascript")
