"""DGL's fused kernels."""

import dgl
import torch

from . import Forms, Tensor, Timed
from .autograd import train

VERSION = f"DGL {dgl.__version__}"


def set_threads(count: int) -> None:
    torch.set_num_threads(count)
    dgl.utils.set_num_threads(count)


def from_numpy(array: Tensor) -> Tensor:
    return torch.tensor(array)


def to_numpy(tensor: Tensor) -> Tensor:
    # DGL's maximum of no edges is -inf. It is not charged for replacing that.
    return tensor.detach().nan_to_num(nan=torch.nan, neginf=0).numpy()


def prepare(x: Tensor, src: Tensor, dst: Tensor) -> Tensor:
    graph = dgl.graph((src, dst), num_nodes=len(x), idtype=torch.int32)
    graph.create_formats_()
    return graph


def weighted_sum(x: Tensor, y: Tensor, src: Tensor, dst: Tensor) -> Timed:
    graph = prepare(x, src, dst)
    return lambda: dgl.ops.u_mul_e_sum(graph, x, y)


def edge_features(x: Tensor, y: Tensor, src: Tensor, dst: Tensor) -> Timed:
    graph = prepare(x, src, dst)
    return lambda: dgl.ops.u_add_e_max(graph, x, y)


def heads(x: Tensor, y: Tensor, src: Tensor, dst: Tensor) -> Timed:
    graph = prepare(x, src, dst)
    degrees = graph.in_degrees().clamp(min=1).float().view(-1, 1, 1)
    return lambda: dgl.ops.u_mul_e_sum(graph, x, y).div_(degrees)


def one_shot(x: Tensor, y: Tensor, src: Tensor, dst: Tensor) -> Timed:
    return lambda: dgl.ops.u_mul_e_sum(dgl.graph((src, dst), num_nodes=len(x)), x, y)


def attention(z: Tensor, left: Tensor, right: Tensor, src: Tensor, dst: Tensor) -> Timed:
    graph = prepare(z, src, dst)

    def run() -> Tensor:
        logits = torch.nn.functional.leaky_relu_(dgl.ops.u_add_v(graph, left, right), 0.2)
        return dgl.ops.u_mul_e_sum(graph, z, dgl.ops.edge_softmax(graph, logits)[:, :, None])

    return run


def training_step(x: Tensor, y: Tensor, src: Tensor, dst: Tensor, cotangent: Tensor) -> Timed:
    return train(weighted_sum(x, y, src, dst), [x, y], [cotangent])


FORMS: Forms = {
    form.__name__: {"DGL": form}
    for form in (weighted_sum, edge_features, heads, one_shot, attention, training_step)
}
