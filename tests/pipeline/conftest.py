import pytest


@pytest.fixture
def site(enrolled):
    return enrolled
