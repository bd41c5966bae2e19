import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import sketchdet_native as sd
from sketchdet_native.index import Changes, Index, update
from tests.index.collection import ANIMALS, fill
from tests.pipeline.planted import is_refusal, sketchdet

# Commits after each photo, and dies within the fourth transaction, once that has begun to write the file.
KILLED_RUN = """
import os
from sketchdet_native.index import Index, store, update
update.COMMIT_EVERY_S = -1
put = store.Store._put_summary
def put_and_die(self, number, summary):
    self._database.execute("PRAGMA cache_size = 1")
    put(self, number, summary._replace(table=summary.table * (1 if number < 4 else 50)))
    if number == 4:
        os._exit(9)
store.Store._put_summary = put_and_die
Index.build("photos", "index")
"""


def execute(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


def best_three(index, sketch):
    matches = index.search(sketch, top=3, shortlist=3)
    return {Path(match.image).relative_to(index.folder).as_posix() for match in matches}


def test_a_rerun_reads_only_new_and_changed_files(photos, animal, monkeypatch):
    assert Index.build(photos, "index").changes == Changes(to_do=8, added=8)
    (photos / "animal-large.jpg").replace(photos / "00.jpg")
    (photos / "animal-small.jpg").rename(photos / "new.jpg")
    read, real = [], update.items
    monkeypatch.setattr(update, "items", lambda path: read.append(path.name) or real(path))
    index = Index.build(photos, "index")
    assert index.changes == Changes(to_do=2, added=1, changed=1, removed=2, unchanged=5)
    assert sorted(read) == ["00.jpg", "new.jpg"]
    assert best_three(index, animal) == {"00.jpg", "new.jpg", "more/animal-portrait.png"}
    assert execute("index", "SELECT count(*) FROM edge_tables") == [(7,)]


def test_a_killed_run_leaves_an_index_that_searches_and_resumes(photos, animal):
    assert subprocess.run([sys.executable, "-c", KILLED_RUN], check=False).returncode == 9
    assert Path("index-journal").exists()
    assert len(Index("index").search(animal).shortlist) == 3
    index = Index.build(photos, "index")
    assert index.changes == Changes(to_do=5, added=5, unchanged=3)
    assert best_three(index, animal) == set(ANIMALS)


def test_a_bad_file_is_reported_and_leaves_the_index(photos):
    sketchdet("index", "photos", "-o", "index")
    (photos / "00.jpg").write_text("not a picture")
    result = sketchdet("index", "photos", "-o", "index")
    assert is_refusal(result, 1, "00.jpg", "not an image")
    assert result.stdout == "index: 7 unchanged, 1 failed\n"
    assert len(Index("index")) == 7


def test_a_folder_that_cannot_be_listed_keeps_its_photos(photos, monkeypatch):
    Index.build(photos, "index")
    real = os.scandir

    def scandir(path):
        if str(path).endswith("more"):
            raise PermissionError(13, "Permission denied")
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    index = Index.build(photos, "index")
    assert (len(index), len(index.changes.errors)) == (8, 1)


@pytest.mark.parametrize(("share", "count"), [("photos", 8), ("photos/more", 1)])
def test_an_unmounted_folder_keeps_its_photos_until_they_are_pruned(photos, share, count):
    Index.build(photos, "index")
    Path(share).rename("away")
    Path(share).mkdir()
    assert is_refusal(sketchdet("index", "photos", "-o", "index"), 1, share, "--prune")
    assert len(Index("index")) == 8
    assert sketchdet("index", "photos", "-o", "index", "--prune").exit_code == 0
    assert len(Index("index")) == 8 - count


@pytest.mark.parametrize("name", ["more", "00.jpg"])
def test_a_link_to_a_drive_that_is_away_keeps_its_photos(photos, name):
    (photos / name).symlink_to((photos / name).rename(photos.parent / "drive"))
    Index.build(photos, "index")
    Path("drive").rename("away")
    assert Index.build(photos, "index").changes.kept == 1
    Path("away").rename("drive")
    assert Index.build(photos, "index").changes == Changes(unchanged=8)


def test_a_deleted_subfolder_leaves_the_index(photos):
    Index.build(photos, "index")
    shutil.rmtree(photos / "more")
    assert Index.build(photos, "index").changes == Changes(removed=1, unchanged=7)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_any_name_will_do(photos, animal):
    name, path = os.fsdecode(b"caf\xe9 '%?#\n.jpg"), "my index?#%20.db"
    (photos / "animal-large.jpg").rename(photos / name)
    assert name in best_three(Index.build(photos, path), animal)
    assert Index.build(photos, path).changes.unchanged == 8
    assert Path(path).exists()


def test_an_index_follows_its_folder(photos, animal):
    Index.build(photos, "index")
    Path("moved").mkdir()
    shutil.move("index", "moved")
    assert Index("moved/index").folder == photos.resolve()
    shutil.move("photos", "moved")
    assert best_three(Index("moved/index"), animal) == set(ANIMALS)
    shutil.move("moved/photos", "renamed")
    with pytest.raises(sd.InputError, match="is gone"):
        Index("moved/index").search(animal)
    assert Index.build("renamed", "moved/index").changes == Changes(unchanged=8)


def test_nothing_but_the_folders_own_index_is_written_to(photos):
    Index.build(photos / "more", "other.index")
    execute("notes.db", "CREATE TABLE notes (text)")
    Path("x.txt").write_text("x")
    for path, status, words in [
        ("other.index", 2, "is the index of"),
        ("notes.db", 1, "not an index"),
        ("x.txt", 1, "not an index"),
        ("photos/00.jpg", 1, "not an index"),
    ]:
        before = Path(path).read_bytes()
        assert is_refusal(sketchdet("index", "photos", "-o", path), status, path, words)
        assert Path(path).read_bytes() == before
    assert is_refusal(sketchdet("index", "photos", "-o", "photos"), 1, "is a folder")
    assert is_refusal(sketchdet("index", "missing", "-o", "new.index"), 1, "missing")
    assert not Path("new.index").exists()


def test_a_missing_cut_off_or_newer_index_is_refused(photos, animal):
    with pytest.raises(sd.InputError, match="No such file"):
        Index("index")
    Index.build(photos, "index")
    Path("cut").write_bytes(Path("index").read_bytes()[:50_000])
    with pytest.raises(sd.InputError, match=r"cut: .*damaged"):
        Index("cut").search(animal)
    execute("index", "PRAGMA user_version = 99")
    with pytest.raises(sd.InputError, match="newer release in format 99"):
        Index("index")


def test_tables_of_another_recipe_are_made_again_from_the_lines(photos, animal):
    index, query = Index.build(photos, "index"), "SELECT * FROM edge_tables"
    tables, shortlist = execute("index", query), index.search(animal).shortlist
    execute("index", "UPDATE edge_tables SET recipe = 0, grades = x'00'")
    assert index.search(animal).shortlist == shortlist
    assert Index.build(photos, "index").changes == Changes(unchanged=8)
    assert execute("index", query) == tables


@pytest.mark.parametrize("mode", ["rw", "ro"])
def test_the_stored_sample_of_format_1_opens_also_where_it_cannot_be_written(
    tmp_path, animal, monkeypatch, mode
):
    connect = sqlite3.connect
    monkeypatch.setattr(
        sqlite3, "connect", lambda path, *a, **k: connect(path.replace("=rw", f"={mode}"), *a, **k)
    )
    fill(tmp_path / "photos", 1)
    index = Index(shutil.copy(Path(__file__).with_name("format_1.index"), tmp_path))
    assert len(index) == 6
    assert best_three(index, animal) == set(ANIMALS)


def test_the_stored_sample_with_embeddings_opens_and_needs_no_model_for_its_own_photos(tmp_path):
    fill(tmp_path / "photos", 1)
    index = Index(shutil.copy(Path(__file__).with_name("format_1_embeddings.index"), tmp_path))
    rows = execute(index.path, "SELECT name, vector FROM photos JOIN embeddings USING (id)")
    vectors = np.array([np.frombuffer(vector, "<f2") for _, vector in rows], float)
    vectors -= vectors.mean(axis=0)
    likeness = vectors @ vectors[0] / np.linalg.norm(vectors, axis=1)
    expected = [str(index.folder / rows[k][0].decode()) for k in np.argsort(-likeness)]
    assert len(expected) == 6
    assert [match.image for match in index.search(like=expected[0])] == expected


def test_an_index_without_appearances_answers_a_like_and_gains_them_in_its_next_update(photos):
    index = Index.build(photos, "my.index")
    query = "SELECT id, vector FROM appearances"
    before = execute(index.path, query)
    execute(index.path, "DROP TABLE appearances")
    assert Path(index.search(like=photos / "animal-large.jpg", top=2)[1].image).name.startswith(
        ("animal", "mirrored")
    )
    changes = Index.build(photos, "my.index").changes
    assert (changes.unchanged, changes.described) == (8, 8)
    assert execute(index.path, query) == before
    assert Index.build(photos, "my.index").changes.to_describe == 0


def test_appearances_of_an_earlier_recipe_serve_until_the_next_update(photos):
    index = Index.build(photos, "my.index")
    twins = ", ".join(f"x'{name.hex()}'" for name in (b"00.jpg", b"turned.jpg"))
    is_twin = f"id IN (SELECT id FROM photos WHERE name IN ({twins}))"
    vector = f"CASE WHEN {is_twin} THEN x'7f0101' ELSE x'017f01' END"
    execute(index.path, f"UPDATE appearances SET recipe = 1, vector = {vector}")
    assert Path(index.search(like=photos / "00.jpg", top=2)[1].image).name == "turned.jpg"
    assert len(index.search(like=(photos / "00.jpg").read_bytes(), top=2)) == 2
    assert Index.build(photos, "my.index").changes.described == 8
