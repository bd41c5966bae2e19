import numpy as np

from sketchdet_native import Drawing, InkModel, InkRecognizer


def test_models_compete_for_strokes(figures):
    names = ["face", "house", "flower"]
    strokes = [
        stroke + np.array([150 * n, 0]) for n, name in enumerate(names) for stroke in figures[name].strokes
    ]
    found = InkRecognizer(map(InkModel.builtin, [*names, "spg/face"])).detect(Drawing(strokes))
    assert sorted((each.strokes[0], each.category) for each in found) == list(
        zip([0, 7, 14], names, strict=True)
    )
