"""Embeddings: their upkeep with a tiny random model, and their use with the real one."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import sketchdet_native as sd
from sketchdet_native.index import Changes, Index, embedding
from sketchdet_native.index.embedding_model import Weights, on_disk
from tests.index.collection import ANIMALS, fill
from tests.index.stand_in_hub import StandInHub
from tests.index.test_store import execute
from tests.pipeline.planted import is_refusal, sketchdet
from tests.sketch.figures import ANIMAL

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
EXAMPLES = Path(__file__).parents[2] / "examples"


def tiny_model(folder, seed=0, family="siglip"):
    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    if family == "dinov2":
        model = transformers.Dinov2Model(transformers.Dinov2Config(**sizes, image_size=168))
    else:
        sizes["intermediate_size"] = 16
        config = transformers.SiglipConfig(text_config=sizes, vision_config=sizes | {"image_size": 96})
        model = transformers.SiglipModel(config)
    model.save_pretrained(folder)
    return Path(folder)


def cached(name):
    """Tests download nothing. `hf download NAME` lets those with a real model run."""
    if on_disk(name, None) is None:
        pytest.skip(f"{name} is not in Hugging Face's cache")


def test_siglip_is_the_default_but_an_index_keeps_its_dinov2_model(photos, animal, monkeypatch):
    siglip, asked = tiny_model("siglip").absolute(), []

    def download(name, revision):
        asked.append(name)
        return Weights(siglip, "0")

    monkeypatch.setattr(embedding, "download", download)
    assert Index.build(photos, "new", semantic=True).changes.embedded == 8
    Index.build(photos, "old", semantic=tiny_model("dinov2", family="dinov2"))
    index = Index.build(photos, "old", semantic=True)
    assert index.changes.embedded == 0
    assert asked == ["google/siglip-base-patch16-224"]
    assert index.search(animal, top=3).is_convincing


def test_a_model_whose_files_lack_weights_is_refused(photos):
    shutil.copy(tiny_model("dinov2", family="dinov2") / "model.safetensors", tiny_model("siglip"))
    with pytest.raises(sd.InputError, match="lack the weights"):
        Index.build(photos, "index", semantic=Path("siglip"))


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
    assert {Path(match.image).name for match in index.search(animal, top=3)} == {
        Path(name).name for name in ANIMALS
    }


def test_a_missing_model_or_extra_is_named_and_loses_nothing(photos, monkeypatch):
    Index.build(photos, "index", semantic=tiny_model("model"))
    with pytest.raises(sd.InputError, match="nowhere: there is no such folder"):
        Index.build(photos, "index", semantic=Path("nowhere"))
    assert Index.build(photos, "index", semantic=True).changes == Changes(unchanged=8)
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert is_refusal(sketchdet("search", EXAMPLES / "swan.svg", "index"), 1, 'pip install ".[semantic]"')


@pytest.mark.parametrize("kept_revision", [True, False])
def test_new_weights_in_a_folder_never_meet_the_old_embeddings(photos, animal, kept_revision):
    index = Index.build(photos, "index", semantic=tiny_model("model"))
    if not kept_revision:
        execute("index", "DROP TABLE embedding_revision")
    assert index.search(animal, quick=True)
    tiny_model("model", seed=1)
    shutil.copy(photos / "00.jpg", photos / "new.jpg")
    for use in (lambda: index.search(animal), lambda: Index.build(photos, "index")):
        with pytest.raises(sd.InputError, match="other weights"):
            use()
    assert Index.build(photos, "index", semantic=True).changes.embedded == 9


def test_an_index_that_kept_no_revision_keeps_its_embeddings_when_it_gets_one(photos):
    Index.build(photos, "index", semantic=tiny_model("model"))
    execute("index", "DROP TABLE embedding_revision")
    assert Index.build(photos, "index", semantic=True).changes.embedded == 0
    assert len(execute("index", "SELECT revision FROM embedding_revision")[0][0]) == 64


def test_only_a_download_that_is_asked_for_reaches_the_hub_and_an_index_keeps_its_revision(photos):
    with StandInHub(Path("cache").absolute()) as hub:
        first = hub.publish(tiny_model("first"))
        hub.run(f"sd.Index.build('photos', 'index', semantic={hub.NAME!r})")
        second = hub.publish(tiny_model("second", seed=1))
        hub.run(f"sd.Index.build('photos', 'other', semantic={hub.NAME!r})")
        query = "SELECT revision FROM embedding_revision"
        assert execute("index", query) + execute("other", query) == [(first,), (second,)]

        hub.forget_requests()
        shutil.copy(photos / "00.jpg", photos / "new.jpg")
        hub.run(
            "index = sd.Index.build('photos', 'index')",
            f"index.search({str(EXAMPLES / 'swan.svg')!r}, quick=True)",
            "sd.Index.build('photos', 'index', semantic=True)",
        )
        assert hub.requests == []
    query = "SELECT vector FROM embeddings JOIN photos USING (id) WHERE name IN (x'{}', x'{}')"
    old, new = (
        np.frombuffer(vector, "<f2")
        for (vector,) in execute("index", query.format(b"00.jpg".hex(), b"new.jpg".hex()))
    )
    assert new == pytest.approx(old, abs=2e-3)


def test_the_stored_sample_searches_with_the_real_dinov2_model(tmp_path):
    cached("facebook/dinov2-small")
    fill(tmp_path / "photos", 3)
    sample = Index(shutil.copy(Path(__file__).with_name("format_1_embeddings.index"), tmp_path))
    assert "animal" in sample.search(sd.Sketch.from_strokes([ANIMAL]), top=1)[0].image


def test_the_real_model_finds_real_photos_from_a_doodle(shared_data, tmp_path, monkeypatch):
    cached(embedding.DEFAULT_MODEL)
    monkeypatch.setattr(embedding, "download", on_disk)
    kinds = ("butterfly", "chair", "sailboat", "umbrella")
    for kind in kinds:
        (tmp_path / "photos" / kind).mkdir(parents=True)
        for photo in sorted((shared_data / "collection/photos" / kind).iterdir())[:4]:
            shutil.copy(photo, tmp_path / "photos" / kind)
    index = Index.build(tmp_path / "photos", tmp_path / "index", semantic=True)
    for kind in kinds:
        doodle = sd.Detector(min((shared_data / "collection/doodles" / kind).iterdir()), mirror=True)
        found = [Path(match.image).parent.name for match in index.search(doodle, top=3, quick=True)]
        assert found.count(kind) >= 2
