import json
import zipfile
from pathlib import PurePosixPath, PureWindowsPath

import numpy as np
import pytest

import sketchdet_native
from sketchdet_native import InputError, LimitError
from sketchdet_native.io import limits, storage
from sketchdet_native.io.files import sqlite_address

ARRAYS = {"weights": np.arange(6, dtype=np.float32).reshape(2, 3).T, "sketch/0": np.zeros((0, 2))}


@pytest.fixture
def saved(tmp_path):
    storage.save(tmp_path / "a.model", "model", 2, {"label": "Schwän"}, ARRAYS)
    return tmp_path / "a.model"


def test_what_is_saved_comes_back(saved):
    version, meta, arrays = storage.load(saved, "model", 3)
    assert (version, meta, list(arrays)) == (2, {"label": "Schwän"}, list(ARRAYS))
    for key, array in ARRAYS.items():
        np.testing.assert_array_equal(arrays[key], array, strict=True)


def test_numpy_opens_it_and_it_names_its_writer(saved):
    with np.load(saved) as archive:
        assert np.array_equal(archive["weights"], ARRAYS["weights"])
        assert json.loads(archive[storage.HEADER])["written_by"] == sketchdet_native.__version__


def test_another_kind_or_a_newer_version_is_named(saved):
    with pytest.raises(InputError, match="is a saved 'model', not a saved 'detector'"):
        storage.load(saved, "detector", 2)
    with pytest.raises(InputError, match=r"format 2, .* up to format 1; upgrade"):
        storage.load(saved, "model", 1)


def test_no_damage_changes_the_content_in_silence(saved):
    whole = saved.read_bytes()
    refused = 0
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x11]) + whole[at + 1 :]):
            saved.write_bytes(damaged)
            try:
                version, meta, arrays = storage.load(saved, "model", 2)
            except InputError:
                refused += 1
            else:
                assert (version, meta) == (2, {"label": "Schwän"})
                assert all(np.array_equal(arrays[key], ARRAYS[key]) for key in ARRAYS)
    assert refused > len(whole)


def test_a_file_that_unpacks_past_the_limit_is_refused(saved, monkeypatch):
    with zipfile.ZipFile(saved, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros.npy", bytes(100_000))
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", limits.ARCHIVE_BYTES._replace(most=10_000))
    with pytest.raises(LimitError, match="once unpacked"):
        storage.load(saved, "model", 2)


def test_a_failed_save_leaves_the_old_file_and_nothing_else(saved):
    before = saved.read_bytes()
    with pytest.raises(ValueError, match="allow_pickle"):
        storage.save(saved, "model", 2, {}, {"objects": np.array([None])})
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_replacing_keeps_permissions_and_links(saved):
    saved.chmod(0o600)
    link = saved.with_name("link")
    link.symlink_to(saved)
    storage.save(link, "model", 3, {}, {})
    assert (link.is_symlink(), saved.stat().st_mode & 0o777) == (True, 0o600)
    assert storage.load(saved, "model", 3)[0] == 3


@pytest.mark.parametrize("name", ["absent/a.model", ""])
def test_a_place_that_cannot_be_written_is_named(tmp_path, name):
    with pytest.raises(InputError, match="cannot be written"):
        storage.save(tmp_path / name, "model", 1, {}, {})


@pytest.mark.parametrize(
    ("path", "address"),
    [
        (PureWindowsPath(r"\\server\share\a b.index"), "file:////server/share/a%20b.index"),
        (PureWindowsPath(r"C:\photos\a.index"), "file:///C:/photos/a.index"),
        (PurePosixPath("/é/a?b#%.index"), "file:///%C3%A9/a%3Fb%23%25.index"),
    ],
)
def test_an_address_for_sqlite_has_no_host(path, address):
    assert sqlite_address(path) == address
