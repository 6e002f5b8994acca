"""Reads how often the loops of a kernel wait for memory, from its machine code for sm_90."""

import re
import subprocess
from importlib import metadata
from typing import NamedTuple

# An instruction's address and text, and the upper of its two words.
_INSTRUCTION = r"/\*([0-9a-f]{4,})\*/\s+(.*?);\s+/\* \w+ \*/\s+/\* (\w+) \*/"


class Instruction(NamedTuple):
    text: str
    # The scoreboard that counts it until it has written its result, and those that it waits for.
    scoreboard: int
    awaited: list[int]


def disassemble(cubin):
    """Returns the text of each kernel."""
    [tool] = [own for own in metadata.files("nvidia-cuda-nvdisasm") if own.name == "nvdisasm"]
    text = subprocess.check_output([tool.locate(), "--print-code", "-hex", cubin], text=True)
    parts = re.split(r"^\.text\.(\w+):$", text, flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def _decode(text):
    return [
        Instruction(own, word >> 46 & 7, [bit for bit in range(6) if word >> 52 + bit & 1])
        for _, own, digits in re.findall(_INSTRUCTION, text)
        for word in [int(digits, 16)]
    ]


def find_inner_loops(kernel):
    """Returns the instructions of each loop that loads, and that has no loop inside."""
    labels = {found[1]: found.start() for found in re.finditer(r"^(\.L_\w+):", kernel, re.M)}
    # What follows the last exit is rarely run, and jumps back into the rest.
    branches = re.finditer(r"BRA .*?`\((\.L_\w+)\).*\n.*\n", kernel[: kernel.rindex("EXIT")])
    spans = [(labels[own[1]], own.end()) for own in branches if labels[own[1]] < own.start()]
    inner = [
        own for own in spans if not any(own[0] < begin and end < own[1] for begin, end in spans)
    ]
    return [_decode(kernel[begin:end]) for begin, end in inner if "LDG" in kernel[begin:end]]


def count_waits(loop):
    """Returns the time of a step, if a load from global memory takes 1 and all else takes 0."""
    now, ready, starts = 0, [0] * 8, []
    for _ in range(4):
        starts.append(now)
        for text, scoreboard, awaited in loop:
            now = max([now, *(ready[each] for each in awaited)])
            if "LDG" in text:
                ready[scoreboard] = now + 1
    return starts[-1] - starts[-2]
