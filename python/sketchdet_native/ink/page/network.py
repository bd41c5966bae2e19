"""The page network: says what each stroke belongs to, and which neighbours belong with it.

It is a graph attention network with a state on every link (Brody et al., "How Attentive are Graph Attention
Networks?", 2022). In each block, a link forms a message from its own state and its two strokes' states, and
each stroke attends to its links' messages. A last, partial block's attention logits are the link outputs.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from ...io import storage
from ...io.files import FilePath, blame
from ..dense import affine, back, dequantised, quantised, rectified, softmax
from ..loops.graph import LINK_FEATURES
from ..loops.layers import add_to_rows, send
from ..strokes import Singles
from .features import STROKE_FEATURES, Graph

KIND, VERSION = "ink recognizer", 1
SUFFIX = ".inkrecognizer"
PRETRAINED = Path(__file__).parents[1] / "builtin" / f"page{SUFFIX}"
DIAGRAM_WEIGHTS = PRETRAINED.with_stem("diagram")
OTHER = ""  # The category of an object that the network does not know.
STRAY = "(stray)"  # The category of a stroke that belongs to no object.
# The outputs for a link from a stroke to a neighbour: whether both are in one object, whether the neighbour
# is in the source of the stroke's arrow, and whether it is in the target.
SAME_OBJECT, SOURCE, TARGET = range(3)
LINK_WEIGHTS = (0.15, 0.5, 0.5)  # Their weights in the training loss, where a stroke's category has 1.
HEADS = 4  # Attention heads.
MESSAGE = 48  # The width of a message, and of a link's state.
ATTENTION_SCALE = MESSAGE**-0.5


class Logits(NamedTuple):
    """`categories` has the axes (stroke, category), and `links` (stroke, link output, neighbour)."""

    categories: Singles
    links: Singles


def layer_shapes(width: int, blocks: int, categories: int) -> dict[str, tuple[int, int]]:
    """The last row of each matrix is its bias, except in a block's `link`."""
    shapes = {
        "stroke.in": (STROKE_FEATURES + 1, 2 * width),
        "stroke.out": (2 * width + 1, width),
        "link": (LINK_FEATURES + 1, MESSAGE),
    }
    for block in range(blocks + 1):
        shapes[f"{block}.ends"] = (width + 1, (2 + HEADS) * MESSAGE)
        shapes[f"{block}.link"] = (MESSAGE, MESSAGE)
        if block < blocks:
            shapes[f"{block}.gather"] = (HEADS * MESSAGE + 1, width)
            shapes[f"{block}.in"] = (width + 1, 2 * width)
            shapes[f"{block}.out"] = (2 * width + 1, width)
    return shapes | {"categories": (width + 1, categories)}


class PageNetwork:
    def __init__(self, categories: Sequence[str], layers: Mapping[str, Singles]) -> None:
        self.categories, self.layers = tuple(categories), dict(layers)
        self.blocks = sum(key.endswith(".gather") for key in layers)

    def __call__(self, graph: Graph, tape: list[Singles] | None = None) -> Logits:
        """Run the network. With a `tape`, the activations that `gradient` needs are appended to it."""
        layers, count = self.layers, len(graph.strokes)

        def keep(values: Singles) -> Singles:
            if tape is not None:
                tape.append(values)
            return values

        def feed_forward(inputs: Singles, name: object) -> Singles:
            hidden = keep(rectified(inputs, layers[f"{name}.in"]))
            return affine(hidden, layers[f"{name}.out"])

        state = feed_forward(graph.strokes, "stroke")
        # One buffer serves all blocks, since fresh memory of this size costs as much as the products do.
        links, messages = np.empty((2, *graph.neighbours.shape, MESSAGE), np.float32)
        rectified(graph.links.reshape(-1, LINK_FEATURES), layers["link"], links.reshape(-1, MESSAGE))
        for block in range(self.blocks + 1):
            ends = affine(_normalised(keep(state)), layers[f"{block}.ends"]).reshape(count, -1, MESSAGE)
            queries = keep(ends[:, 2:] * ATTENTION_SCALE)
            messages = messages if tape is None else keep(np.empty_like(messages))
            np.matmul(links.reshape(-1, MESSAGE), layers[f"{block}.link"], out=messages.reshape(-1, MESSAGE))
            send(ends, graph.neighbours, links, messages)
            logits = queries @ messages.transpose(0, 2, 1)
            if block < self.blocks:
                gathered = keep(np.ascontiguousarray(softmax(logits))) @ messages
                state = keep(state + affine(gathered.reshape(count, -1), layers[f"{block}.gather"]))
                state = state + feed_forward(_normalised(state), block)
        keep(links)
        return Logits(affine(_normalised(state), layers["categories"]), logits)

    def gradient(self, graph: Graph, tape: list[Singles], grads: Logits, out: Mapping[str, Singles]) -> None:
        """Write the layers' gradients to `out`, given those of the logits. This empties the `tape`."""
        count, links = len(graph.strokes), tape.pop().reshape(-1, MESSAGE)

        def through(name: str, grad: Singles, inputs: Singles) -> Singles:
            return back(grad, inputs, self.layers[name], out[name])

        def through_feed_forward(name: object, grad: Singles, inputs: Singles, hidden: Singles) -> Singles:
            return through(f"{name}.in", through(f"{name}.out", grad, hidden) * (hidden > 0), inputs)

        state = tape[-3]
        grad = _through_norm(through("categories", grads.categories, _normalised(state)), state)
        link_grad, logit_grad = np.zeros_like(tape[-1]), grads.links
        for block in range(self.blocks, -1, -1):
            message_grad = link_grad.copy()
            if block < self.blocks:
                hidden, state, attention, messages = tape.pop(), tape.pop(), tape.pop(), tape[-1]
                grad += _through_norm(through_feed_forward(block, grad, _normalised(state), hidden), state)
                above = through(f"{block}.gather", grad, (attention @ messages).reshape(count, -1))
                above = above.reshape(count, HEADS, MESSAGE)
                message_grad += attention.transpose(0, 2, 1) @ above
                logit_grad = attention * (above @ messages.transpose(0, 2, 1))
                logit_grad -= attention * logit_grad.sum(2, keepdims=True)
            messages, queries, state = tape.pop(), tape.pop(), tape.pop()
            links -= messages.reshape(links.shape)
            message_grad += logit_grad.transpose(0, 2, 1) @ queries
            message_grad *= messages > 0
            flat, sent = message_grad.reshape(links.shape), np.zeros((count, MESSAGE), np.float32)
            np.matmul(links.T, flat, out=out[f"{block}.link"])
            link_grad += (flat @ self.layers[f"{block}.link"].T).reshape(link_grad.shape)
            add_to_rows(flat, graph.neighbours.ravel(), sent)
            query_grad = (logit_grad @ messages).reshape(count, -1) * ATTENTION_SCALE
            ends = np.hstack([sent, message_grad.sum(1), query_grad])
            grad += _through_norm(through(f"{block}.ends", ends, _normalised(state)), state)
        features = graph.links.reshape(-1, LINK_FEATURES)
        is_active = affine(features, self.layers["link"]) > 0
        through("link", link_grad.reshape(links.shape) * is_active, features)
        through_feed_forward("stroke", grad, graph.strokes, tape.pop())

    def rounded(self) -> "PageNetwork":
        """The network with its weights rounded to int8, as it will be once saved and loaded."""
        shapes = {key: matrix.shape for key, matrix in self.layers.items()}
        return PageNetwork(self.categories, dequantised(quantised(self.layers), shapes))

    def save(self, path: FilePath, reported: Sequence[str]) -> None:
        """Save it as a recogniser that reports only the categories in `reported`."""
        storage.save(
            path, KIND, VERSION, {"known": self.categories, "categories": reported}, quantised(self.layers)
        )

    @classmethod
    def load(cls, path: FilePath) -> tuple[Self, list[str]]:
        """The network of a saved recogniser, and the categories that it reports."""
        _, meta, arrays = storage.load(path, KIND, VERSION)
        with blame(str(path), f"not a saved {KIND}, or damaged"):
            known, reported = meta["known"], meta["categories"]
            if not (all(isinstance(name, str) for name in known) and {*reported} <= {*known}):
                raise ValueError("the categories do not agree")
            blocks = sum(key.endswith(".gather") for key in arrays)
            shapes = layer_shapes(len(arrays["categories"]) - 1, blocks, len(known))
            return cls(known, dequantised(arrays, shapes)), reported


@cache
def pretrained() -> PageNetwork:
    """The network that comes with the package. It knows diagrams, writing and the built-in doodles."""
    return PageNetwork.load(PRETRAINED)[0]


@cache
def diagram_network() -> PageNetwork:
    """The pretrained network, trained further on photos of diagrams. It knows doodles less well."""
    return PageNetwork.load(DIAGRAM_WEIGHTS)[0]


def _inverse_rms(state: Singles) -> Singles:
    inverse: Singles = (np.einsum("ij,ij->i", state, state)[:, None] / state.shape[1] + 1e-6) ** -0.5
    return inverse


def _normalised(state: Singles) -> Singles:
    return state * _inverse_rms(state)


def _through_norm(grad: Singles, state: Singles) -> Singles:
    unit = _normalised(state)
    below: Singles = (grad - unit * (grad * unit).mean(1, keepdims=True)) * _inverse_rms(state)
    return below
