"""Lists what programs can rely on in a build: Python's names, flags, and the C API."""

import inspect
import re
import subprocess
from pathlib import Path

import edgewise as ew

HEADERS = ["Engine/Compiler.h", "Runtime/Runtime.h"]
LIBRARIES = ["libEdgewiseCompiler.so", "libEdgewiseRuntime.so"]


def read_output(*command):
    return subprocess.check_output(command, text=True)


def describe_parameters(value):
    """Returns each parameter as in a `def`, after `*` if it is only a keyword."""
    if not callable(value):
        return []
    return [
        "* " * (each.kind is each.KEYWORD_ONLY) + str(each.replace(annotation=each.empty))
        for each in inspect.signature(value).parameters.values()
    ]


def list_python():
    """Returns the parameters of every public name, and of the members of public classes."""
    names = {name: getattr(ew, name) for name in ew.__all__}
    names |= {f"nn.{name}": getattr(ew.nn, name) for name in ew.nn.__all__}
    for name, value in list(names.items()):
        for base in value.__mro__ if inspect.isclass(value) else []:
            if base.__module__.startswith("edgewise"):
                members = [each for each in vars(base) if not each.startswith("_")]
                names |= {f"{name}.{each}": inspect.getattr_static(value, each) for each in members}
    return {
        name: describe_parameters(getattr(value, "__func__", value))
        for name, value in sorted(names.items())
    }


def list_flags(build):
    flags = [
        f"edgewise-{tool} --{flag}"
        for tool in ("compile", "exec", "run")
        for flag in re.findall(
            r"^  --([\w-]+)", read_output(build / "bin" / f"edgewise-{tool}", "--help"), re.M
        )
    ]
    passes = read_output(build / "bin" / "edgewise-opt", "--help").partition("Passes:")[2]
    for name, options in re.findall(r"^ {6}--([\w-]+).*\n((?: {8}.*\n)*)", passes, re.M):
        flags.append(f"edgewise-opt --{name}")
        flags += [
            f"edgewise-opt --{name}={each}"
            for each in re.findall(r"^ {8}--([\w-]+)", options, re.M)
        ]
    return sorted(flags)


def list_symbols(build):
    libraries = [build / "lib" / name for name in LIBRARIES]
    symbols = read_output("nm", "--dynamic", "--defined-only", "--just-symbols", *libraries)
    return sorted(symbol for symbol in symbols.split() if symbol.startswith("ew"))


def list_declarations(root):
    """Returns the functions, types and enumerators of the installed headers."""
    text = "".join((Path(root) / "include" / "edgewise" / name).read_text() for name in HEADERS)
    text = " ".join(re.sub(r"//.*|^#.*", "", text, flags=re.M).split())
    pattern = r"EW_API [^;]*;|typedef struct \w+ \{[^}]*\}|typedef [^{;]*;|EW_\w+ = [^,}]*\w"
    return sorted(re.findall(pattern, text))


def list_surface(root, build):
    return {
        "python": list_python(),
        "flags": list_flags(build),
        "symbols": list_symbols(build),
        "declarations": list_declarations(root),
    }
