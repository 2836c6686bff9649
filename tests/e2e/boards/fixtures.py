"""Where the servers cannot be isolated, the tests that use this skip."""

from contextlib import closing

import pytest

from .rack import Rack


@pytest.fixture
def rack():
    with closing(Rack()) as opened:
        opened.open()
        yield opened
