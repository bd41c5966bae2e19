"""Runs on a real cluster of two nodes, which talks to nothing but this machine's loopback."""

import inspect
import os
import secrets
import signal
import tempfile
import tomllib
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.pipeline.planted import blank, is_at, photo, save

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="needs the test-full extra")

PROJECT = Path(__file__).parents[2] / "pyproject.toml"
HEAD_START = "ray._private.node.Node.start_head_processes"
ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system, this makes loopback a node's address.
    "RAY_AUTH_TOKEN": secrets.token_hex(),  # Or else Ray would store one in the home folder.
}


@pytest.fixture(scope="module", autouse=True)
def environment():
    """Ray reads these when it is imported, so they are set before any test here does that."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in ENVIRONMENT.items():
            patch.setenv(name, value)
        yield


def keep_api_server_from_starting(patch):
    """Ray starts this server even without a dashboard, and it asks cloud metadata addresses which cloud it
    is on even with usage reports off. Ray Data does not need it. These names are private, so anything
    unexpected fails the test here, before any process of Ray's exists.
    """
    import ray
    from ray._private import node, services

    pinned = f"ray=={ray.__version__}"
    if pinned not in tomllib.loads(PROJECT.read_text())["project"]["optional-dependencies"]["test-full"]:
        pytest.fail(f"{pinned} is not the pinned version; read how it starts its API server, then pin it")
    if "self.start_api_server(" not in inspect.getsource(node.Node.start_head_processes):
        pytest.fail("Ray no longer starts its API server through the method that is patched")
    patch.setattr(node.Node, "start_api_server", lambda *args, **options: None)
    patch.setattr(
        services, "start_api_server", lambda *args, **options: pytest.fail("the patch was bypassed")
    )


@pytest.mark.parametrize(("name", "value"), [("ray.__version__", "0.1"), (HEAD_START, lambda node: None)])
def test_an_unknown_ray_is_not_started(monkeypatch, name, value):
    monkeypatch.setattr(name, value)
    with pytest.raises(pytest.fail.Exception):
        keep_api_server_from_starting(monkeypatch)


@pytest.fixture(scope="module")
def ray(environment):
    # A short folder name, as the sockets in it have a length limit.
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        patch.setenv("RAY_TMPDIR", folder)
        import ray
        from ray.cluster_utils import Cluster

        keep_api_server_from_starting(patch)
        assert ray.util.get_node_ip_address() == "127.0.0.1"
        cluster = Cluster()
        try:
            for _ in range(2):
                cluster.add_node(
                    node_ip_address="127.0.0.1",
                    num_cpus=2,
                    resources={"detector": 1},
                    object_store_memory=200_000_000,
                    include_dashboard=False,
                )
            ray.init(address=cluster.address, log_to_driver=False)
            yield ray
        finally:
            ray.shutdown()
            cluster.shutdown()


def without_nulls(rows):
    return sorted(({k: v for k, v in row.items() if v is not None} for row in rows), key=lambda r: r["image"])


def test_two_nodes_give_the_local_results_though_a_worker_is_killed_midway(ray, detector):
    import pyarrow.parquet

    from sketchdet_native.pipeline.ray_data import SCHEMA, DetectBatch

    here = Path.cwd()
    paths = [str(save(here / "many" / f"{k:02}.jpg", photo(k) if k % 5 else blank())) for k in range(24)]
    Path(paths[7]).write_text("not a picture")

    class Mortal(DetectBatch):
        def __call__(self, batch):
            table = super().__call__(batch)
            (here / f"node-{ray.get_runtime_context().get_node_id()}").touch()
            if paths[13] in batch["path"] and not (here / "killed").exists():
                (here / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return table

    ray.data.DataContext.get_current().wait_for_min_actors_s = 120
    ray.data.from_items([{"path": path} for path in paths], override_num_blocks=12).map_batches(
        Mortal,
        fn_constructor_args=[detector],
        batch_size=2,
        compute=ray.data.ActorPoolStrategy(size=2),
        resources={"detector": 1},
    ).write_parquet(str(here / "found"))

    table = pyarrow.parquet.read_table("found")
    rows = without_nulls(table.to_pylist())
    assert (here / "killed").exists()
    assert len(list(here.glob("node-*"))) == 2
    assert table.schema == SCHEMA
    assert rows == [result.to_dict() for result in detector.detect_many(paths)]
    assert is_at(rows[13]["detections"][0]["box"], 13)
    assert "error" in rows[7]


def test_a_batch_may_hold_the_files_bytes_or_their_pixels(ray, detector):
    from sketchdet_native.pipeline.ray_data import DetectBatch

    folder, find = str(Path("photos").absolute()), DetectBatch(detector)
    local = [result.to_dict() for result in detector.detect_many(folder)]
    for read in (ray.data.read_binary_files, ray.data.read_images):
        batch = read(folder, include_paths=True).take_batch(6)
        assert without_nulls(find(batch).to_pylist()) == local
    assert "cut.jpg: not an image" in find({"path": ["cut.jpg"], "bytes": [b"\xff"]})["error"][0].as_py()
