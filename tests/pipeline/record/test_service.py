from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from eigenwatch import Site
from tests.support.visits import recognized, record


def buffered(site):
    return {entry.id: entry.person for entry in site.resources.context.buffer.entries()}


def side_by_side(site, photos):
    """Two visits in one frame that both claim a name, the weaker first."""
    weak, strong = sorted(recognized(site, photos), key=lambda visit: visit.judgement.score)
    assert weak.judgement.person == strong.judgement.person is not None
    return replace(weak, beside=[strong.id]), replace(strong, beside=[weak.id])


def test_naming_does_not_wait_for_the_write_lock(site, cast):
    with ThreadPoolExecutor(1) as pool, site.resources.database.write():
        (visit,) = pool.submit(recognized, site, cast["Ann"][:1]).result(20)
    assert visit.judgement.person == site.person("Ann").id
    record(site, visit)
    assert buffered(site) == {visit.id: site.person("Ann").id}


def test_a_visit_is_buffered_under_its_settled_name(site, cast):
    weak, strong = side_by_side(site, cast["Ann"][:2])
    record(site, strong, weak)
    assert buffered(site) == {strong.id: site.person("Ann").id, weak.id: None}


@pytest.mark.parametrize("order", [1, -1])
def test_an_outranked_face_is_not_buffered_where_unknown_people_are_not_kept(site, cast, order):
    weak, strong = visits = side_by_side(site, cast["Ann"][:2])
    with Site(site.folder, weights=site.settings.weights, keep={"unknown_people": False}) as strict:
        record(strict, *visits[::order])
    assert weak.id not in buffered(site)
    assert buffered(site) == {strong.id: site.person("Ann").id}


def test_a_replay_does_not_bring_a_forgotten_face_back_to_the_buffer(site, cast):
    record(site, *(visits := recognized(site, cast["Ann"][:1])))
    site.forget("Ann")
    record(site, *visits)
    assert buffered(site) == {}
