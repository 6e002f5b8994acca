"""Edgewise itself, called as its peers are: from Python, on PyTorch's tensors."""

from functools import partial
from typing import Any

import edgewise as ew
import torch

from . import Forms, Tensor, Timed
from .autograd import train

VERSION = f"Edgewise {ew.__version__}"
# Edgewise follows it.
set_threads = torch.set_num_threads
from_numpy = torch.tensor


def to_numpy(tensor: Tensor) -> Tensor:
    return tensor.detach().numpy()


def send_ue_recv(
    message: str, reduce: str, x: Tensor, y: Tensor, src: Tensor, dst: Tensor
) -> Timed:
    graph = ew.Graph(src, dst, len(x))
    return lambda: graph.send_ue_recv(x, y, message, reduce)


def one_shot(x: Tensor, y: Tensor, src: Tensor, dst: Tensor) -> Timed:
    return lambda: ew.send_ue_recv(x, y, src, dst, "mul", "sum")


@ew.jit
def attend(graph: ew.Graph, z: Tensor, left: Tensor, right: Tensor) -> Tensor:
    alpha = graph.edge_softmax(ew.leaky_relu(graph.send_uv(left, right, "add"), 0.2))
    return graph.send_ue_recv(z, alpha[:, :, None], "mul", "sum")


def attention(z: Tensor, left: Tensor, right: Tensor, src: Tensor, dst: Tensor) -> Timed:
    return partial(attend, ew.Graph(src, dst, len(z)), z, left, right)


def training_step(x: Tensor, y: Tensor, src: Tensor, dst: Tensor, cotangent: Tensor) -> Timed:
    return train(send_ue_recv("mul", "sum", x, y, src, dst), [x, y], [cotangent])


@ew.jit
def convolve_twice(
    graph: ew.Graph, x: Tensor, w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor
) -> Tensor:
    roots = ew.rsqrt(graph.in_degree("float32"))
    norm = graph.send_uv(roots, roots, "mul")
    hidden = ew.relu(graph.send_ue_recv(x @ w1, norm, "mul") + b1)
    return graph.send_ue_recv(hidden @ w2, norm, "mul") + b2


def gcn(x: Tensor, src: Tensor, dst: Tensor, **weights: Tensor) -> Timed:
    return partial(convolve_twice, ew.Graph(src, dst, len(x)), x, *weights.values())


@ew.jit
def mesh_block(graph: ew.Graph, x: Tensor, e: Tensor, *weights: Tensor) -> Any:
    w1, b1, w2, b2, w3, b3, scale, shift = weights
    h = ew.relu(ew.concat([graph.at_src(x), graph.at_dst(x), e], 1) @ w1 + b1)
    h = ew.relu(h @ w2 + b2) @ w3 + b3
    h = h - h.mean(1, keepdim=True)
    message = h * ew.rsqrt((h * h).mean(1, keepdim=True) + 1e-5) * scale + shift
    return graph.reduce(message), e + message


def edge_block(
    src: Tensor, dst: Tensor, cotangent: Tensor, cotangent_of_edges: Tensor, **leaves: Tensor
) -> Timed:
    forward = partial(mesh_block, ew.Graph(src, dst, len(cotangent)), *leaves.values())
    return train(forward, list(leaves.values()), [cotangent, cotangent_of_edges])


def convert(images: Tensor) -> Timed:
    return lambda: ew.transform(images, "float16", ("nchw", "nhwc"))


def matmul(x: Tensor, w: Tensor) -> Timed:
    return partial(ew.jit(lambda x, w: x @ w), x, w)


FORMS: Forms = {
    "weighted_sum": {"Edgewise": partial(send_ue_recv, "mul", "sum")},
    "edge_features": {"Edgewise": partial(send_ue_recv, "add", "max")},
    "heads": {"Edgewise": partial(send_ue_recv, "mul", "mean")},
    **{
        form.__name__: {"Edgewise": form}
        for form in (one_shot, attention, training_step, gcn, edge_block, convert, matmul)
    },
}
