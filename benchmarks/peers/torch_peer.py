"""PyTorch's sparse kernels, and PyTorch Geometric's gather and scatter."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch.nn.functional import embedding_bag, layer_norm, leaky_relu

from . import Forms, Tensor, Timed
from .autograd import train

# PyG's import needs this decorator, which PyTorch has dropped. Nothing timed here uses it.
torch.jit.script = getattr(torch.jit, "script", lambda function: function)
import torch_geometric  # noqa: E402
from torch_geometric.nn import GCNConv  # noqa: E402
from torch_geometric.utils import scatter, softmax  # noqa: E402

VERSION = f"PyTorch {torch.__version__}, PyG {torch_geometric.__version__}"
set_threads = torch.set_num_threads
from_numpy = torch.tensor


def to_numpy(tensor: Tensor) -> Tensor:
    return tensor.detach().numpy()


def count_offsets(dst: Tensor, rows: int) -> Tensor:
    return torch.nn.functional.pad(torch.bincount(dst, minlength=rows).cumsum(0), (1, 0))


def sum_bags(x: Tensor, weights: Tensor, sources: Tensor, offsets: Tensor) -> Tensor:
    return embedding_bag(
        sources, x, offsets, mode="sum", per_sample_weights=weights, include_last_offset=True
    )


def bags(index_type: Tensor, x: Tensor, y: Tensor, src: Tensor, dst: Tensor) -> Timed:
    sources, offsets = src.to(index_type), count_offsets(dst, len(x)).to(index_type)
    return lambda: sum_bags(x, y, sources, offsets)


def csr(x: Tensor, y: Tensor, src: Tensor, dst: Tensor) -> Timed:
    offsets = count_offsets(dst, len(x)).int()
    matrix = torch.sparse_csr_tensor(offsets, src.int(), y, (len(x), len(x)))
    return lambda: matrix @ x


def sort_then_bags(x: Tensor, y: Tensor, src: Tensor, dst: Tensor) -> Timed:
    def run() -> Tensor:
        order = dst.int().argsort(stable=True)
        weights, sources = y.index_select(0, order), src.index_select(0, order)
        return sum_bags(x, weights, sources, count_offsets(dst, len(x)))

    return run


def coo(x: Tensor, y: Tensor, src: Tensor, dst: Tensor) -> Timed:
    indices = torch.stack([dst, src])
    return lambda: torch.sparse_coo_tensor(indices, y, (len(x), len(x))) @ x


def bags_per_head(x: Tensor, y: Tensor, src: Tensor, dst: Tensor) -> Timed:
    order = dst.argsort(stable=True)
    sources, offsets = src[order].int(), count_offsets(dst, len(x)).int()
    degrees = offsets.diff().clamp(min=1).float().view(-1, 1, 1)

    def run() -> Tensor:
        weights = y.squeeze(2).index_select(0, order).T.contiguous()
        tables = x.transpose(0, 1).contiguous()
        heads = [sum_bags(*head, sources, offsets) for head in zip(tables, weights, strict=True)]
        return torch.stack(heads, 1).div_(degrees)

    return run


def bags_of_heads(x: Tensor, y: Tensor, src: Tensor, dst: Tensor) -> Timed:
    """Takes each head of each node as a node of its own, in one call."""
    rows, heads, width = x.shape

    def expand(nodes: Tensor) -> Tensor:
        return (nodes[:, None] * heads + torch.arange(heads)).flatten()

    order = expand(dst).argsort(stable=True).int()
    sources, offsets = expand(src)[order].int(), count_offsets(expand(dst), rows * heads).int()
    degrees = offsets.diff().clamp(min=1).float().view(-1, 1)

    def run() -> Tensor:
        weights = y.view(-1).index_select(0, order)
        return sum_bags(x.view(-1, width), weights, sources, offsets).div_(degrees).view(x.shape)

    return run


def weighted_sum(x: Tensor, y: Tensor, src: Tensor, dst: Tensor) -> Tensor:
    return scatter(x.index_select(0, src) * y[:, None], dst, 0, x.size(0), "sum")


def edge_features(x: Tensor, y: Tensor, src: Tensor, dst: Tensor) -> Tensor:
    return scatter(x.index_select(0, src) + y, dst, 0, x.size(0), "max")


def heads(x: Tensor, y: Tensor, src: Tensor, dst: Tensor) -> Tensor:
    return scatter(x.index_select(0, src) * y, dst, 0, x.size(0), "mean")


def attention(z: Tensor, left: Tensor, right: Tensor, src: Tensor, dst: Tensor) -> Tensor:
    logits = leaky_relu(left.index_select(0, src) + right.index_select(0, dst), 0.2)
    alpha = softmax(logits, dst, num_nodes=z.size(0))
    return scatter(z.index_select(0, src) * alpha[:, :, None], dst, 0, z.size(0), "sum")


def attention_per_head(
    multiply: Callable[..., Tensor],
    z: Tensor,
    left: Tensor,
    right: Tensor,
    src: Tensor,
    dst: Tensor,
) -> Timed:
    order = dst.argsort(stable=True)
    sources, rows, offsets = src[order].int(), dst[order], count_offsets(dst, len(z))
    narrow_offsets = offsets.int()

    def run() -> Tensor:
        logits = leaky_relu(left.index_select(0, sources).add_(right.index_select(0, rows)), 0.2)
        maxima = torch.segment_reduce(logits, "max", offsets=offsets, unsafe=True)
        weights = logits.sub_(maxima.index_select(0, rows)).exp_()
        sums = torch.segment_reduce(weights, "sum", offsets=offsets, unsafe=True)
        pairs = zip(z.transpose(0, 1).contiguous(), weights.T.contiguous(), strict=True)
        heads = [multiply(*pair, sources, narrow_offsets) for pair in pairs]
        return torch.stack(heads, 1).div_(sums.clamp_(min=1)[:, :, None])

    return run


def multiply_csr(x: Tensor, weights: Tensor, sources: Tensor, offsets: Tensor) -> Tensor:
    return torch.sparse_csr_tensor(offsets, sources, weights, (len(x), len(x))) @ x


def train_form(forward: Callable[..., Timed], **inputs: Tensor) -> Timed:
    """Inputs whose names start with `cotangent` are those, and the other floats are leaves."""
    cotangents = [inputs.pop(name) for name in list(inputs) if name.startswith("cotangent")]
    leaves = {
        name: each.detach().requires_grad_()
        for name, each in inputs.items()
        if each.is_floating_point()
    }
    return train(forward(**inputs | leaves), list(leaves.values()), cotangents)


def bags_both_ways(is_sampled: bool, x: Tensor, y: Tensor, src: Tensor, dst: Tensor) -> Timed:
    """The weighted sum, with a gradient that has the reversed edges prepared too."""
    size = len(x)
    sources, rows, offsets = src.int(), dst.int(), count_offsets(dst, size).int()
    order = src.argsort(stable=True).int()
    targets, reversed_offsets = rows[order], count_offsets(src, size).int()
    pattern = torch.sparse_csr_tensor(offsets, sources, torch.zeros(len(src)), (size, size))

    def multiply_ends(cotangent: Tensor, x: Tensor) -> Tensor:
        if is_sampled:
            return torch.sparse.sampled_addmm(pattern, cotangent, x.T, beta=0).values()
        return torch.ops.aten._embedding_bag_per_sample_weights_backward(
            cotangent, x, sources, offsets, rows, 0
        )

    class Sum(torch.autograd.Function):  # type: ignore[misc]
        @staticmethod
        def forward(context: Any, x: Tensor, y: Tensor) -> Tensor:
            context.save_for_backward(x, y)
            # With an operand that needs a gradient, embedding_bag prepares for its own.
            return sum_bags(x.detach(), y.detach(), sources, offsets)

        @staticmethod
        def backward(context: Any, cotangent: Tensor) -> tuple[Tensor, Tensor]:
            x, y = (each.detach() for each in context.saved_tensors)
            for_x = sum_bags(cotangent, y.index_select(0, order), targets, reversed_offsets)
            return for_x, multiply_ends(cotangent, x)

    return lambda: Sum.apply(x, y)


def edge_block(x: Tensor, e: Tensor, src: Tensor, dst: Tensor, **weights: Tensor) -> Tensor:
    w1, b1, w2, b2, w3, b3, scale, shift = weights.values()
    h = b1.addmm(torch.cat([x.index_select(0, src), x.index_select(0, dst), e], 1), w1).relu_()
    message = layer_norm(b3.addmm(b2.addmm(h, w2).relu_(), w3), scale.shape, scale, shift)
    return scatter(message, dst, 0, x.size(0), "sum"), e + message


def gcn(
    x: Tensor, src: Tensor, dst: Tensor, w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor
) -> Timed:
    roots = torch.bincount(dst).float().rsqrt()
    ends, size = torch.stack([dst, src]), (len(x), len(x))
    matrix = torch.sparse_coo_tensor(ends, roots[src] * roots[dst], size).to_sparse_csr()
    first, second = (GCNConv(*w.shape, normalize=False).requires_grad_(False) for w in (w1, w2))
    first.load_state_dict({"lin.weight": w1.T, "bias": b1})
    second.load_state_dict({"lin.weight": w2.T, "bias": b2})
    return lambda: second(first(x, matrix).relu_(), matrix)


def gcn_bags(
    x: Tensor, src: Tensor, dst: Tensor, w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor
) -> Timed:
    roots, order = torch.bincount(dst).float().rsqrt(), dst.argsort(stable=True)
    edges = (roots[src] * roots[dst])[order], src[order].int(), count_offsets(dst, len(x)).int()
    return lambda: sum_bags(sum_bags(x @ w1, *edges).add_(b1).relu_() @ w2, *edges).add_(b2)


def convert(images: Tensor) -> Tensor:
    return images.to(torch.float16, memory_format=torch.channels_last).permute(0, 2, 3, 1)


def convert_by_copy(images: Tensor) -> Tensor:
    return images.permute(0, 2, 3, 1).contiguous().half()


def pyg(function: Callable[..., Tensor], name: str = "PyG") -> dict[str, Callable[..., Timed]]:
    """Returns the eager and the compiled form of `function`."""

    def compiled(**inputs: Tensor) -> Timed:
        # Like Edgewise: specialised on feature extents, not on row counts.
        torch.compiler.reset()
        for tensor in inputs.values():
            torch._dynamo.maybe_mark_dynamic(tensor, 0)
        return partial(torch.compile(function), **inputs)

    return {name: lambda **inputs: partial(function, **inputs), f"{name} compiled": compiled}


FORMS: Forms = {
    "weighted_sum": {
        "embedding_bag i32": partial(bags, torch.int32),
        "embedding_bag i64": partial(bags, torch.int64),
        "torch CSR": csr,
        **pyg(weighted_sum),
    },
    "edge_features": pyg(edge_features),
    "heads": {
        "embedding_bag per head": bags_per_head,
        "embedding_bag of heads": bags_of_heads,
        **pyg(heads),
    },
    "one_shot": {"sort, embedding_bag": sort_then_bags, "torch COO": coo, **pyg(weighted_sum)},
    "attention": {
        "embedding_bag per head": partial(attention_per_head, sum_bags),
        "CSR per head": partial(attention_per_head, multiply_csr),
        **pyg(attention),
    },
    "training_step": {
        "embedding_bag, sampled_addmm": partial(train_form, partial(bags_both_ways, True)),
        "embedding_bag both ways": partial(train_form, partial(bags_both_ways, False)),
        **{name: partial(train_form, form) for name, form in pyg(weighted_sum).items()},
    },
    "edge_block": {name: partial(train_form, form) for name, form in pyg(edge_block).items()},
    "gcn": {"PyG on CSR": gcn, "embedding_bag": gcn_bags},
    "convert": pyg(convert, "torch") | pyg(convert_by_copy, "torch copy"),
    "matmul": {"MKL": lambda x, w: lambda: x @ w},
}
