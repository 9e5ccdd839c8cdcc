import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenwatch.common.errors import InputError
from eigenwatch.research.archive.labels import read_labels
from eigenwatch.research.corpus.filenames import Namer
from eigenwatch.vision.photos import is_clutter


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
    labels = read_labels(tmp_path / "labels.csv", encoding)
    return [(label.file.relative_to(tmp_path).as_posix(), label.problem or label.person) for label in labels]


@pytest.mark.parametrize(
    "text",
    [
        'file,name\na/1.jpg,"Král, Pavel"\n2.jpg,Ann Lee\n',
        "\ufefffile;name\r\na\\1.jpg;Král, Pavel\r\n2.jpg;Ann Lee",
        "Staff photos, 2026;\n;\n\nName;File name\nKrál, Pavel;a/1.jpg\n;\n\nAnn Lee;2.jpg\n;\n",
        "sep=\t\nid\tPhoto\tPerson\n1\ta/1.jpg\tKra\u0301l, Pavel\nid\tPhoto\tPerson\n2\t2.jpg\t Ann\u00a0 Lee \n",
        'a/1.jpg, "Král, Pavel"\r2.jpg, Ann Lee\r',
        "Fotky\nSoubor;Jméno\na/1.jpg;Král, Pavel\n2.jpg;Ann Lee\n",
    ],
)
def test_a_file_as_users_save_it_reads_like_a_clean_one(tmp_path, text):
    assert read(tmp_path, text) == [("a/1.jpg", "Král, Pavel"), ("2.jpg", "Ann Lee")]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_and_then_read(tmp_path, encoding):
    assert read(tmp_path, "file,name\n1.jpg,Zoë\n", encoding) == [("1.jpg", "Zoë")]
    with pytest.raises(InputError, match="--encoding"):
        list(read_labels(tmp_path / "labels.csv"))


def test_a_bad_row_names_its_line_and_the_rest_are_read(tmp_path):
    problems = [said for _, said in read(tmp_path, "file,name\n1.jpg,\n\n2.jpg,Lee, Ann\n,Bob\n3.jpg,Cy\n")]
    assert [said[:7] for said in problems] == ["line 2:", "line 4:", "line 5:", "Cy"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "cannot tell which columns"),
        ("file,first,last\n1.jpg,Ann,Lee\n", "cannot tell which columns"),
        ("file,name,name\n1.jpg,Ann,Lee\n", "two columns"),
        ('file,name\n1.jpg,"Ann\n2.jpg,Bob\n', "line 2: a quotation mark"),
        ("x" * 200_000, "over the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_an_ambiguous_file_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


@given(st.lists(st.text("aA./\\_ (2)é\u0301:", max_size=5) | st.text(max_size=300), max_size=12))
def test_any_names_become_distinct_visible_parts_of_a_path(tmp_path_factory, names):
    folder, namer = tmp_path_factory.getbasetemp(), Namer(names)
    given_out = [namer.name(name) for name in names]
    assert len({name.casefold() for name in given_out}) == len(names)
    for name in given_out:
        assert (folder / name).parent == folder
        assert not is_clutter(folder / name)
        assert len(name.encode()) <= 250
