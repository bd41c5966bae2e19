"""Embeddings: their upkeep with a tiny random model, and their use with the real one."""

import shutil
import sys
from pathlib import Path

import pytest

import sketchdet_native as sd
from sketchdet_native.index import Changes, Index, embedding
from tests.index.collection import ANIMALS, fill
from tests.pipeline.planted import is_refusal, sketchdet

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
EXAMPLES = Path(__file__).parents[2] / "examples"


def tiny_model(folder, seed=0):
    torch.manual_seed(seed)
    config = transformers.Dinov2Config(
        hidden_size=16, num_hidden_layers=1, num_attention_heads=2, image_size=168
    )
    transformers.Dinov2Model(config).save_pretrained(folder)
    return Path(folder)


def test_embeddings_stay_complete_and_are_made_once_for_each_model(photos):
    tiny_model("model")
    assert (
        sketchdet("index", "photos", "-o", "index", "--model", "model").stdout
        == "index: 8 added, 8 embedded\n"
    )
    shutil.copy(photos / "00.jpg", photos / "new.jpg")
    assert Index.build(photos, "index").changes == Changes(
        to_do=1, added=1, unchanged=8, to_embed=1, embedded=1
    )
    assert Index.build(photos, "index", semantic=Path("model").rename("moved")).changes.embedded == 0
    assert Index.build(photos, "index", semantic=tiny_model("other", seed=1)).changes.embedded == 9


def test_an_index_without_embeddings_gains_them(tmp_path, animal):
    folder = fill(tmp_path / "photos", 1)
    path = shutil.copy(Path(__file__).with_name("format_1.index"), tmp_path)
    index = Index.build(folder, path, semantic=tiny_model(tmp_path / "model"))
    assert index.changes.embedded == len(index) == 6
    (best,) = index.search(like=(folder / "turned.jpg").read_bytes(), top=1)
    assert Path(best.image).name == "turned.jpg"
    assert {Path(each.image).name for each in index.search(animal, top=3)} == {
        Path(name).name for name in ANIMALS
    }


def test_a_missing_model_or_extra_is_named_and_loses_nothing(photos, monkeypatch):
    Index.build(photos, "index", semantic=tiny_model("model"))
    with pytest.raises(sd.InputError, match="nowhere: there is no such folder"):
        Index.build(photos, "index", semantic=Path("nowhere"))
    assert Index.build(photos, "index", semantic=True).changes == Changes(unchanged=8)
    monkeypatch.setattr(embedding, "_loaded", {})
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert is_refusal(sketchdet("search", EXAMPLES / "swan.svg", "index"), 1, 'pip install ".[semantic]"')


def test_the_real_model_is_fetched_by_name_and_searches(tmp_path):
    folder = fill(tmp_path / "photos", 3)
    for name in ("lake.jpg", "tray.jpg"):
        shutil.copy(EXAMPLES / name, folder)
    index = Index.build(folder, tmp_path / "index", semantic=True)
    assert Path(index.search(EXAMPLES / "swan.svg", top=1, quick=True)[0].image).name == "lake.jpg"
    alike = index.search(like=folder / "animal-large.jpg", top=2)
    assert Path(alike[1].image).name in ("mirrored.jpg", "animal-portrait.png", "turned.jpg")


def test_the_real_model_finds_real_photos_from_a_doodle(shared_data, tmp_path):
    kinds = ("butterfly", "chair", "sailboat", "umbrella")
    for kind in kinds:
        (tmp_path / "photos" / kind).mkdir(parents=True)
        for photo in sorted((shared_data / "collection/photos" / kind).iterdir())[:4]:
            shutil.copy(photo, tmp_path / "photos" / kind)
    index = Index.build(tmp_path / "photos", tmp_path / "index", semantic=True)
    for kind in kinds:
        doodle = sd.Detector(min((shared_data / "collection/doodles" / kind).iterdir()), mirror=True)
        found = [Path(each.image).parent.name for each in index.search(doodle, top=3, quick=True)]
        assert found.count(kind) >= 2
