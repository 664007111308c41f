import pytest

from tests.methods.rules.databases import DuckDB, MariaDB, PostgreSQL, SQLite

_SERVERS = [pytest.param(server, marks=pytest.mark.slow) for server in (PostgreSQL, MariaDB)]


@pytest.fixture(scope="session", params=[SQLite, DuckDB, *_SERVERS], ids=lambda kind: kind.dialect)
def database(request):
    with request.param() as started:
        yield started
