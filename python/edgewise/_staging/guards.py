"""Makes torch.compile compile again when something that a traced function reads has changed."""

from collections.abc import Callable
from typing import Any

import torch
from torch._dynamo.guards import install_guard
from torch._dynamo.source import GlobalStateSource
from torch._dynamo.symbolic_convert import tls
from torch.utils._python_dispatch import _disable_current_modes

from edgewise._jit import Jitted
from edgewise._staging.examples import select


def is_in_dynamo() -> bool:
    """Returns whether Dynamo is running the caller for the shapes of its results."""
    return getattr(tls, "current_tx", None) is not None


def _make_check(jitted: Jitted[...], examples: Any) -> Callable[[], bool]:
    """For a function that may read anything: traces it again, as each eager call would."""
    devices = ("cpu", "cuda") if torch.cuda.is_available() else ("cpu",)
    device = next((each for each in reversed(devices) if torch.is_autocast_enabled(each)), "cpu")
    autocast = (device, torch.get_autocast_dtype(device), torch.is_autocast_enabled(device))

    def describe() -> object:
        # Dropout's seed is an operand, which must neither differ nor use up the generator.
        with torch.autocast(*autocast), torch.random.fork_rng([]), _disable_current_modes():
            torch.default_generator.manual_seed(0)
            with torch._C._EnableTorchFunction():
                variant, leaves = select(jitted, examples)
            operands = [get(leaves) for get in variant._operands]
        numbers = [repr(each) for each in operands if isinstance(each, (int, float))]
        return variant.source, numbers, list(map(id, variant.captured.values()))

    expected = describe()
    if describe() != expected:
        raise TypeError("an @ew.jit function that differs in each call cannot stay in a graph")
    return lambda: describe() == expected


def guard_captures(jitted: Jitted[...], examples: Any) -> None:
    # The backend traces the call again, when Dynamo has already seen to this.
    if jitted._location or not is_in_dynamo():
        return
    captures = jitted._find_captures(*examples)
    check = captures.are_unchanged if captures else _make_check(jitted, examples)
    reason = ["what an @ew.jit function reads besides its arguments is unchanged"]

    def add_check(builder: Any, guard: Any) -> None:
        builder.guard_manager.root.add_lambda_guard(lambda _: check(), reason, guard.user_stack)

    install_guard(GlobalStateSource().make_guard(add_check))
