import pytest
from distributed.comm.tcp import TCP

from gpclust.execution.connection import cluster_client


@pytest.fixture(scope="module")
def client():
    with cluster_client(2) as client:
        yield client


@pytest.fixture
def bytes_sent(monkeypatch):
    """The size of each message that this process's client and scheduler write to a socket."""
    sizes = []
    write = TCP.write

    async def counting_write(comm, *args, **kwargs):
        sizes.append(await write(comm, *args, **kwargs))
        return sizes[-1]

    monkeypatch.setattr(TCP, "write", counting_write)
    return sizes
