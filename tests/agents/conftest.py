from itertools import count

import pytest
from opencode_client import Client

from looptop.core.agents.opencode.database import Database


@pytest.fixture
def client(tmp_path):
    """The writer of an opencode database."""
    yield (client := Client(tmp_path))
    client.stop()


@pytest.fixture
def every_look_is_news(monkeypatch):
    """Two commits within one tick of the file system's clock are noticed only a moment later."""
    version, ticks = Database.version, count()
    monkeypatch.setattr(Database, "version", lambda self: version(self)._replace(looks=next(ticks)))
