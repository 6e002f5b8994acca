"""docs/semantics.md in plain NumPy, sharing nothing with the compiler.

A bf16 array is held as float32.
"""

import numpy as np

DTYPES = {
    "f16": np.float16,
    "bf16": np.float32,
    "f32": np.float32,
    "f64": np.float64,
    "i32": np.int32,
    "i64": np.int64,
}


def is_float(element):
    return not element.startswith("i")


def round_to_bf16(values):
    """Rounds once, through long double, which holds every i64."""
    values = values.astype(np.longdouble)
    _, exponent = np.frexp(values)
    unit = np.maximum(exponent - 8, -133)
    return np.ldexp(np.rint(np.ldexp(values, -unit)), unit).astype(np.float32)


@np.errstate(all="ignore")
def convert(values, element):
    if element == "bf16":
        return round_to_bf16(values)
    if values.dtype.kind == "f" and not is_float(element):
        limits = np.iinfo(DTYPES[element])
        values = np.nan_to_num(values.astype(np.longdouble), nan=0)
        values = np.trunc(np.clip(values, limits.min, limits.max))
    return values.astype(DTYPES[element])


def widen(values):
    return values.astype(np.float32) if values.dtype == np.float16 else values


def truncating_divide(left, right):
    """In Python's integers, then wrapped."""
    left, right = np.broadcast_arrays(left, right)
    pairs = zip(left.ravel().tolist(), right.ravel().tolist(), strict=True)
    quotients = [abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) % 2**64 for a, b in pairs]
    return np.array(quotients, np.uint64).astype(left.dtype).reshape(left.shape)


@np.errstate(all="ignore")
def combine(message, left, right, element):
    rank = max(left.ndim, right.ndim)
    left, right = (
        widen(convert(side, element)).reshape(len(side), *[1] * (rank - side.ndim), *side.shape[1:])
        for side in (left, right)
    )
    divide = np.divide if is_float(element) else truncating_divide
    return {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": divide}[message](
        left, right
    )


@np.errstate(all="ignore")
def reduce_rows(reduce, messages, dst, rows, element):
    """Floats are summed in f64, so that the reference is the more exact side."""
    count = np.bincount(dst, minlength=rows)
    if is_float(element):
        messages = messages.astype(np.float64)
    elif reduce == "mean":
        messages = messages.astype(np.int64)
    out = np.zeros((rows, *messages.shape[1:]), messages.dtype)
    if reduce in ("max", "min"):
        out[dst] = messages
    {"max": np.maximum, "min": np.minimum}.get(reduce, np.add).at(out, dst, messages)
    if reduce == "mean":
        divisor = np.maximum(count, 1).reshape(rows, *[1] * (out.ndim - 1))
        out = out / divisor if is_float(element) else truncating_divide(out, divisor)
    return convert(out, element), count.astype(np.int32)


def count_rows(out_size, default):
    return out_size if out_size is not None and out_size > 0 else default


def send_ue_recv(message, reduce, x, y, src, dst, element, out_size=None):
    messages = combine(message, x[src], y, element)
    return reduce_rows(reduce, messages, dst, count_rows(out_size, len(x)), element)


def send_u_recv(reduce, x, src, dst, element, out_size=None):
    messages = convert(x[src], element)
    return reduce_rows(reduce, messages, dst, count_rows(out_size, len(x)), element)


def segment_reduce(reduce, data, ids, element, out_size=None):
    rows = count_rows(out_size, int(ids.max(initial=-1)) + 1)
    return reduce_rows(reduce, convert(data, element), ids, rows, element)


def send_uv(message, x, y, src, dst, element):
    return (convert(combine(message, x[src], y[dst], element), element),)


def gather(x, index, element):
    return (convert(x[index], element),)


@np.errstate(all="ignore")
def edge_softmax(logits, dst, element):
    logits = convert(logits, element).astype(np.float64)
    rows = int(dst.max(initial=-1)) + 1
    numerators = np.exp(logits - reduce_rows("max", logits, dst, rows, "f64")[0][dst])
    return (
        convert(numerators / reduce_rows("sum", numerators, dst, rows, "f64")[0][dst], element),
    )


def mix(bits):
    for shift, factor in [(16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)]:
        bits = (bits ^ bits >> np.uint32(shift)) * np.uint32(factor)
    return bits


def dropout(x, p, seed):
    """For fewer than 2^32 elements."""
    low, high = np.array([seed], np.int64).view(np.uint32)[:, None]
    first_key = mix(low + np.uint32(1))
    second_key = mix(high ^ first_key)
    offsets = np.arange(x.size, dtype=np.uint32)
    bits = mix(mix(offsets + first_key) ^ second_key).reshape(x.shape)
    return np.where(bits >> 1 >= int(p * 2**31), x / (1 - p), 0).astype(x.dtype)
