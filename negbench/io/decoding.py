"""From a stream of bytes to text."""

import codecs
import json
from collections.abc import Iterator
from typing import Any

from negbench.errors import NegbenchError
from negbench.io.arrow import is_utf8
from negbench.io.streams import Stream


def _as_windows_1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Public review files mix the two encodings, and a detector must get one of them wrong.
_STRAY_BYTES = "negbench-windows-1252"
codecs.register_error(_STRAY_BYTES, _as_windows_1252)


def utf8_pieces(stream: Stream, encoding: str | None, size: int) -> Iterator[bytes]:
    """The text as valid UTF-8, from `size` bytes at a time."""
    name = encoding or json.detect_encoding(stream.peek(4))
    try:
        decoder = codecs.getincrementaldecoder(name)("strict" if encoding else _STRAY_BYTES)
        yield decoder.decode(stream.read(4)).removeprefix("\ufeff").encode()
        while piece := stream.read(size):
            # Decoding only to encode again would cost as much as parsing, and hold the GIL.
            ready = name.startswith("utf-8") and not decoder.getstate()[0] and is_utf8(piece)
            yield piece if ready else decoder.decode(piece).encode()
        yield decoder.decode(b"", final=True).encode()
    except LookupError:
        raise NegbenchError(f"Unknown encoding '{name}'. Try utf-8, cp1252 or utf-16.") from None
    except (UnicodeError, TypeError):
        raise NegbenchError(
            f"{stream.name} is not text in {name}. Give its encoding with --encoding."
        ) from None
