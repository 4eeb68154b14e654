"""A document as Markdown, and as one HTML page that has no script and loads nothing."""

import re
from base64 import b64encode
from pathlib import Path

from negbench.report.document import Best, Block, Document, Examples, Plot, Table, Tied

_MARKUP = re.compile(r"[\\`*_|&$~]|<(?=[^ .])|\](?=[(\[:])|^[#>]|^[+-](?= )")


def render_markdown(document: Document) -> str:
    document = document.without(Examples)
    parts = [f"# {_escape(document.title)}", *map(_block, document.answer)]
    for section in document.sections:
        parts += [f"## {_escape(section.title)}", *map(_block, section.blocks)]
    parts += [f"    {' '.join(signature.split())}" for signature in document.signatures]
    return "\n\n".join(parts) + "\n"


def _escape(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
    return f"**{escaped}**" if isinstance(text, Tied) else escaped


def _block(block: Block) -> str:
    match block:
        case Table():
            rule = ["---"] * block.labels + ["--:"] * (len(block.headers) - block.labels)
            names = [h if isinstance(h, str) else ", ".join(filter(None, h)) for h in block.headers]
            head, *body = ([_escape(cell) for cell in row] for row in (names, *block.body))
            lines = (f"| {' | '.join(row)} |" for row in (head, rule, *body))
            return f"{_escape(block.caption())}\n\n" + "\n".join(lines)
        case Plot():
            return f"![{block.name}](figure-{block.name}.svg)\n\n{_escape(block.caption)}"
        case list():
            return "\n".join(f"- {_escape(point)}" for point in block)
    return _escape(str(block))


def render_page(document: Document) -> str:
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    kinds = {"table": Table, "plot": Plot, "examples": Examples, "best": Best, "tied": Tied}
    for name, kind in kinds.items():
        environment.tests[name] = lambda value, kind=kind: isinstance(value, kind)
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    template = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(document=document)
