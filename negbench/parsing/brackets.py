"""Bracketed trees, as the Penn Treebank and the Stanford Sentiment Treebank write them."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np

from negbench.errors import NegbenchError
from negbench.parsing.parses import Labels, Trees, nest
from negbench.runtime.arrays import Ints

# Only ASCII spaces separate: a word of the Sentiment Treebank may hold a no-break space.
_ITEM = re.compile(
    r"\(\s*(?P<tag>[^\s()]+)\s+(?P<word>[^\s()]+)\s*\)|\(\s*(?P<label>[^\s()]*)|(?P<close>\))|\S",
    re.ASCII,
)
_FUNCTION_TAGS = re.compile(r"(?<=[A-Z])[-=].*")
_WRAPPERS = ("", "TOP", "ROOT", "S1")
_UNESCAPED = {
    "-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"
}  # fmt: skip


@dataclass(frozen=True)
class Treebank:
    """The words of all the trees in a row. `trees` counts positions in `words`."""

    words: list[str]
    """With brackets and slashes unescaped, and without traces."""
    tags: list[str]
    """The label just above each word: a part of speech, or a word's sentiment."""
    offsets: Ints
    """Each tree's first word, then the number of words."""
    trees: Trees
    """Without function tags (NP-SBJ is NP), and without a TOP node above a single phrase."""

    def sentences(self) -> list[list[str]]:
        return [self.words[start:end] for start, end in pairwise(self.offsets.tolist())]


@dataclass
class _Reader:
    words: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    offsets: list[int] = field(default_factory=lambda: [0])
    nodes: list[list] = field(default_factory=list)
    unclosed: list[int] = field(default_factory=list)

    def open(self, label: str) -> None:
        self.unclosed.append(len(self.nodes))
        self.nodes.append([len(self.words), None, _FUNCTION_TAGS.sub("", label)])

    def word(self, tag: str, word: str) -> None:
        if not self.unclosed:
            self.open(tag)
            self.word(tag, word)
            self.close()
        elif tag != "-NONE-":
            self.words.append(_UNESCAPED.get(word, word.replace("\\/", "/").replace("\\*", "*")))
            self.tags.append(tag)

    def close(self) -> None:
        number = self.unclosed.pop()
        node = self.nodes[number]
        node[1] = len(self.words)
        inner = self.nodes[number + 1][:2] if number + 1 < len(self.nodes) else None
        if node[0] == node[1] or (node[2] in _WRAPPERS and inner == node[:2]):
            del self.nodes[number]
        if not self.unclosed and len(self.words) > self.offsets[-1]:
            self.offsets.append(len(self.words))


def parse_brackets(text: str, source: str = "the text") -> Treebank:
    """Any number of trees, each on one line or several."""

    def malformed(position: int, cause: str) -> NegbenchError:
        line = text.count("\n", 0, position) + 1
        return NegbenchError(
            f"{source}, line {line}: {cause}. Trees must look like (S (NP (PRP I)) (VP (VBD ran)))."
        )

    reader, tree_start = _Reader(), 0
    for item in _ITEM.finditer(text):
        if not reader.unclosed:
            tree_start = item.start()
        if item["word"]:
            reader.word(item["tag"], item["word"])
        elif item["label"] is not None:
            reader.open(item["label"])
        elif not item["close"]:
            raise malformed(item.start(), "a word has no tag and brackets of its own")
        elif reader.unclosed:
            reader.close()
        else:
            raise malformed(item.start(), "a bracket closes that was never opened")
    if reader.unclosed:
        raise malformed(tree_start, "this tree is never closed")
    start, end = (np.array([node[side] for node in reader.nodes], np.int32) for side in (0, 1))
    names, codes = np.unique([node[2] for node in reader.nodes], return_inverse=True)
    trees = nest(start, end, Labels(codes, tuple(names.tolist())), len(reader.words))
    return Treebank(reader.words, reader.tags, np.array(reader.offsets), trees)


def read_brackets(path: Path) -> Treebank:
    try:
        return parse_brackets(path.read_text(encoding="utf-8-sig"), str(path))
    except UnicodeDecodeError:
        raise NegbenchError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise NegbenchError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
