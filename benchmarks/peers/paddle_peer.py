"""paddle.geometric."""

from functools import partial

import paddle

from . import Forms, Tensor, Timed

VERSION = f"Paddle {paddle.__version__}"
from_numpy = paddle.to_tensor
set_threads = paddle.base.core.set_num_threads


def to_numpy(tensor: Tensor) -> Tensor:
    return tensor.numpy()


def send_ue_recv(
    message: str, reduce: str, x: Tensor, y: Tensor, src: Tensor, dst: Tensor
) -> Timed:
    return lambda: paddle.geometric.send_ue_recv(x, y, src, dst, message, reduce)


FORMS: Forms = {
    "weighted_sum": {"Paddle": partial(send_ue_recv, "mul", "sum")},
    "edge_features": {"Paddle": partial(send_ue_recv, "add", "max")},
    "heads": {"Paddle": partial(send_ue_recv, "mul", "mean")},
    "one_shot": {"Paddle": partial(send_ue_recv, "mul", "sum")},
}
