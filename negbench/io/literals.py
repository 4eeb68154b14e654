"""Rewrite Python literals as JSON, for McAuley's older files. Nothing in them is run."""

import numpy as np

from negbench.runtime.arrays import Ints
from negbench.runtime.kernels import i64, kernel, subroutine

_APOSTROPHE, _QUOTE, _BACKSLASH, _NEWLINE = b"'\"\\\n"
_PREFIX, _BYTE_ESCAPE, _LONG_ESCAPE = b"uxU"
_HEX_DIGITS = tuple(b"0123456789abcdef")
_NONE, _NULL = tuple(b"None"), tuple(b"null")
# Outside strings, True and False lose their capitals and tuples become lists.
_BARE = np.frombuffer(bytes.maketrans(b"TF()", b"tf[]"), np.uint8)


def to_json(data: bytes | memoryview) -> memoryview:
    """Return the lines with JSON's quotes, escapes and constants. Valid JSON is unchanged."""
    out = np.empty(2 * len(data) + 16, np.uint8)
    return out[: _rewrite(np.frombuffer(data, np.uint8), out)].data


@kernel
def _rewrite(data: Ints, out: Ints) -> int:
    at = size = quote = 0
    while at < len(data):
        code, following = i64(data[at]), i64(data[min(at + 1, len(data) - 1)])
        at += 1
        if code == _NEWLINE:
            quote = 0
        elif code == quote or (not quote and code in (_APOSTROPHE, _QUOTE)):
            quote, code = 0 if quote else code, _QUOTE
        elif not quote:
            if code == _PREFIX and following in (_APOSTROPHE, _QUOTE):
                continue
            if _is_none(data, at - 1):
                for letter in range(4):
                    out[size + letter] = _NULL[letter]
                at, size = at + 3, size + 4
                continue
            code = _BARE[code]
        elif code == _QUOTE:
            out[size], size = _BACKSLASH, size + 1
        elif code == _BACKSLASH and following != _NEWLINE:
            digits = 2 if following == _BYTE_ESCAPE else 8 if following == _LONG_ESCAPE else 0
            point = _hex_value(data, at + 1, digits) if digits else -1
            if point >= 0:
                at, size = at + 1 + digits, _write_escape(out, size, point)
                continue
            if following != _APOSTROPHE:
                out[size], size = _BACKSLASH, size + 1
            code, at = following, at + 1
        out[size], size = code, size + 1
    return size


@subroutine
def _is_none(data: Ints, at: int) -> bool:
    return at + 4 <= len(data) and (data[at], data[at + 1], data[at + 2], data[at + 3]) == _NONE


@subroutine
def _hex_value(data: Ints, at: int, digits: int) -> int:
    """Return the code point that these digits spell, or -1."""
    value = 0
    for place in range(at, at + digits):
        if place >= len(data) or (data[place] | 32) not in _HEX_DIGITS:
            return -1
        value = 16 * value + (data[place] & 15) + 9 * (data[place] >> 6)
    return value if value <= 0x10FFFF else -1


@subroutine
def _write_escape(out: Ints, size: int, point: int) -> int:
    """Write a code point as one JSON escape, or two for a surrogate pair; return the new size."""
    high, low = divmod(point - 0x10000, 0x400)
    for unit in (0xD800 + high, 0xDC00 + low) if high >= 0 else (point, -1):
        if unit >= 0:
            out[size], out[size + 1] = _BACKSLASH, _PREFIX
            for digit in range(4):
                out[size + 2 + digit] = _HEX_DIGITS[unit >> (12 - 4 * digit) & 15]
            size += 6
    return size
