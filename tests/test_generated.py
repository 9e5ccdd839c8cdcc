import pytest

from tools.generate import ROOT, generated


@pytest.mark.parametrize(("name", "text"), generated().items(), ids=list(generated()))
def test_generated_files_match_the_code(name, text):
    assert (ROOT / name).read_text(encoding="utf-8") == text, "run `make generate`"
