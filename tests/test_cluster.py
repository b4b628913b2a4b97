"""Mining on a real Dask scheduler and workers, all on the loopback interface."""

import socket

import psutil
import pytest
from distributed import LocalCluster

from epboxe import Corpus, EpboxeError, mine, samples
from epboxe.core import workers
from epboxe.core.storage import hash_file
from epboxe.patterns import ADDITIONAL_PATTERNS, HEARST
from epboxe.patterns.mining import run_pass

MATCH_KEYS = ["genre", "jazz", "vocal jazz", "instrument", "oboe"]
FAILURE_SHARD_INDEX = 10


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    monkeypatch.setattr("epboxe.documents.corpus.SHARD_SIZE", 1024)  # so that the sample corpus has many shards
    with LocalCluster(
        host="127.0.0.1",
        n_workers=2,
        threads_per_worker=1,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path,
    ) as local_cluster:
        yield local_cluster


def build_failing_corpus(inject_failure):
    """Return the sample corpus, which calls `inject_failure` in the middle of a pass."""

    class FailingCorpus(Corpus):
        def iter_shards(self):
            for index, shard in enumerate(super().iter_shards()):
                if index == FAILURE_SHARD_INDEX:
                    inject_failure()
                yield shard

    return FailingCorpus(samples.CORPUS)


def mine_and_hash(corpus, output_directory, **options):
    """Mine `corpus` into `output_directory`, and return the hash of each file by its name."""
    output_directory.mkdir()
    run_pass(corpus, MATCH_KEYS, HEARST + ADDITIONAL_PATTERNS, output_directory, **options)
    return {path.name: hash_file(path) for path in output_directory.iterdir()}


def test_cluster_writes_the_same_bytes_even_if_a_worker_is_killed(cluster, tmp_path):
    address = cluster.scheduler_address
    expected = mine_and_hash(Corpus(samples.CORPUS), tmp_path / "local", workers=1)
    assert mine_and_hash(Corpus(samples.CORPUS), tmp_path / "cluster", scheduler=address) == expected

    worker_process = psutil.Process(cluster.workers[0].pid)
    assert mine_and_hash(build_failing_corpus(worker_process.kill), tmp_path / "killed", scheduler=address) == expected
    assert cluster.workers[0].pid != worker_process.pid


def test_mine_uses_the_cluster_and_rejects_workers_with_other_code(cluster, monkeypatch):
    pairs = mine(["Genres such as ska came to the cluster."], scheduler=cluster.scheduler_address)
    assert list(pairs.hyponym) == ["ska"]
    monkeypatch.setattr(workers, "hash_code", lambda: "another")
    with pytest.raises(EpboxeError, match="another version"):
        mine(["Genres such as dub came too."], scheduler=cluster.scheduler_address)


def test_malformed_scheduler_address_is_rejected():
    with pytest.raises(EpboxeError, match="like tcp://HOST:8786"):
        mine(["Genres such as soca never came."], scheduler="nonsense://x")


def test_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_TIMEOUT_SECONDS", 0.3)
    with socket.socket() as reserved_socket:
        reserved_socket.bind(("127.0.0.1", 0))  # bound and not listening, so no other server has the port
        address = f"tcp://127.0.0.1:{reserved_socket.getsockname()[1]}"
        with pytest.raises(EpboxeError, match=f"no Dask scheduler answers at {address}"):
            mine(["Genres such as soca never came."], scheduler=address)


def test_lost_scheduler_is_named(cluster, tmp_path):
    with pytest.raises(EpboxeError, match="scheduler at .* was lost"):
        mine_and_hash(build_failing_corpus(cluster.close), tmp_path / "lost", scheduler=cluster.scheduler_address)
