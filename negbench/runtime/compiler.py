"""Hand kernels to numba, with a disk cache that is never stale and never an obstacle."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from inspect import unwrap
from types import CodeType, FunctionType
from typing import Any

import numba
import numpy as np
import xxhash
from numba.core.caching import FunctionCache


@cache
def dispatcher(marked: Any) -> Callable[..., Any]:
    """Return numba's version of a kernel or helper, which calls its versions of the others."""
    function = unwrap(marked)
    names = {
        name: dispatcher(value) if _is_marked(value) else value
        for name, value in _globals_read(function).items()
    }
    copy = FunctionType(
        function.__code__, function.__globals__ | names, None, function.__defaults__
    )
    compiled: Any = numba.njit(**marked.jit_options)(copy)
    if marked is not function:
        with suppress(RuntimeError):  # No folder can be written, so it is compiled in each run.
            compiled._cache = _KernelCache(copy, _digest(marked))
    return compiled


class _KernelCache(FunctionCache):
    """numba's own key misses changes to the constants and helpers that are in other files."""

    def __init__(self, function: FunctionType, digest: str) -> None:
        super().__init__(function)
        self._digest = digest

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        checked = vars(numba.config)["BOUNDSCHECK"]
        return *super()._index_key(signature, codegen), self._digest, checked

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # A damaged pickle can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def _is_marked(value: Any) -> bool:
    return isinstance(value, FunctionType) and "jit_options" in vars(value)


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _globals_read(function: FunctionType) -> dict[str, Any]:
    names = (name for code in _with_nested(function.__code__) for name in code.co_names)
    return {name: function.__globals__[name] for name in names if name in function.__globals__}


def _digest(value: Any) -> str:
    """Digest a constant, or a function with everything that is compiled into it."""
    if _is_marked(value):
        function = unwrap(value)
        codes = [(c.co_code, c.co_names, c.co_consts) for c in _with_nested(function.__code__)]
        value = [value.jit_options, function.__defaults__, codes, _globals_read(function)]
    if isinstance(value, np.ndarray):
        content = repr((value.dtype, value.shape)).encode() + value.tobytes()
    elif isinstance(value, list | tuple | dict):
        content = "".join(
            map(_digest, value.items() if isinstance(value, dict) else value)
        ).encode()
    else:
        content = getattr(value, "__name__", getattr(value, "co_name", repr(value))).encode()
    return xxhash.xxh3_128_hexdigest(content)
