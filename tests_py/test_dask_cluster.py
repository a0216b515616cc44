"""Worker processes on loopback, which may not spill to disk: what does not fit their memory ends them."""

import os
import signal
import sys

import cloudpickle
import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster

import ndfold as nf
from driver.arrays import sample
from driver.compare import assert_same

pytestmark = pytest.mark.host_only

WORKERS, MEMORY_LIMIT, CHUNK = 2, 200 * 2**20, 2**21
SETTINGS = {
    "array.chunk-size": "4MiB",
    "distributed.worker.memory.target": False,
    "distributed.worker.memory.spill": False,
    "distributed.worker.memory.pause": False,
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.allowed-failures": 1,
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    cloudpickle.register_pickle_by_value(sys.modules[__name__])  # the workers have no room for pytest
    with (
        dask.config.set(SETTINGS),
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=MEMORY_LIMIT,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=tmp_path_factory.mktemp("workers"),
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def dealt(chunks, visit=lambda chunk: None):
    """The numbers from 0, dealt in turn to the chunks, so that each chunk has its share of every range."""

    def make(block_id):
        visit(block_id[0])
        return np.arange(block_id[0], chunks * CHUNK, chunks, dtype="i4")

    return da.map_blocks(make, chunks=((CHUNK,) * chunks,), meta=np.empty(0, "i4"))


def processes(client):
    client.wait_for_workers(WORKERS)
    return set(client.run(os.getpid).values())


def test_an_array_of_four_times_the_memory(client):
    x, before = dealt(200), processes(client)
    n = x.size
    assert x.nbytes >= 4 * WORKERS * MEMORY_LIMIT
    median, variance, last, best = dask.compute(nf.median(x), nf.var(x), nf.argmax(x), nf.top_k(x, 2))
    assert median == (n - 1) / 2
    assert variance == pytest.approx((n * n - 1) / 12, rel=1e-14)
    assert last == n - 1
    assert [part.tolist() for part in best] == [[n - 1, n - 2], [n - 1, n - 1 - CHUNK]]
    assert processes(client) == before


def test_chunks_that_the_workers_hold(client):
    a = sample("f4", (3000, 800), nan=0.1)
    x = da.from_array(a, (700, 500)).persist()
    calls = [
        lambda x: nf.nanquantile(x, [0.1, 0.9]),
        lambda x: nf.nanmedian(x + 1),
        lambda x: nf.nanmedian(x, 0),
        lambda x: nf.argnth_element(x, 12345, None),
        lambda x: nf.nanminmax(x, 0),
        lambda x: nf.ismax(x, 1, ties="all"),
    ]
    for call, result in zip(calls, dask.compute(*(call(x) for call in calls)), strict=True):
        assert_same(result, call(a))
    shuffled = x.rechunk((3000, 100), method="p2p")
    assert_same(nf.nanmedian(shuffled).compute(), nf.nanmedian(a))


def test_a_worker_killed_in_the_second_pass(client, tmp_path):
    visits = tmp_path / "visits"

    def die_at_the_second_visit(chunk):
        if chunk == 5:
            with visits.open("a") as file:
                file.write("x")
            if visits.read_text() == "xx":
                os.kill(os.getpid(), signal.SIGKILL)

    x, before = dealt(8, die_at_the_second_visit), processes(client)
    assert nf.quantile(x, [0.25, 0.5], method="lower").compute().tolist() == [
        x.size // 4 - 1,
        x.size // 2 - 1,
    ]
    assert len(visits.read_text()) >= 3
    assert len(processes(client) - before) == 1
