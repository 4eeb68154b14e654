"""A document as LaTeX. Each table is a booktabs float that fits a two-column paper unscaled."""

import re
from dataclasses import replace

from negbench.report.document import (
    Best,
    Block,
    Document,
    Examples,
    Plot,
    Table,
    Tied,
    header_lines,
)

_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,graphicx}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\sloppy
\begin{document}"""
# In points: a column and the page of a two-column A4 article, and a cell's two margins.
_COLUMN, _PAGE, _PADDING = 217, 450, 8
# Of Computer Modern, which is wider than Times, as \footnotesize sets it in an 11 pt article.
_NARROW_GLYPHS, _WIDE_GLYPHS = frozenset(" .,:;'[]()ilfjtr-"), frozenset("mw±+%<×@")
_NARROW, _USUAL, _WIDE, _BOLD = 3.2, 4.9, 7.4, 1.15
_ROWS_ON_A_PAGE = 44
_SPELLED = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    # A bracket or a star after \\ or \item would be read as that command's option.
    **{character: f"{{{character}}}" for character in "[*"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "×": r"$\times$",
    "±": r"$\pm$",
    "²": r"\texttwosuperior{}",
    "η": r"$\eta$",
    "ρ": r"$\rho$",
    "†": r"\dag{}",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
}


def render_latex(document: Document) -> str:
    document = document.without(Examples)
    parts = [_PREAMBLE, rf"{{\LARGE {_escape(document.title)}}}"]
    parts += [rf"\texttt{{\small {_escape(signature)}}}" for signature in document.signatures]
    parts += [*map(_block, document.answer), r"\clearpage"]
    for section in document.sections:
        parts += [rf"\section*{{{_escape(section.title)}}}", *map(_block, section.blocks)]
        if any(isinstance(block, Table | Plot) for block in section.blocks):
            parts.append(r"\clearpage")
    return "\n\n".join([*parts, r"\end{document}"]) + "\n"


def table_floats(table: Table) -> str:
    """Return a table as one float, or as several if it is wider or longer than a page."""
    pages = [
        replace(part, cells=part.cells[start : start + _ROWS_ON_A_PAGE])
        for part in table.split(lambda part: _width(part) <= _PAGE)
        for start in range(0, len(part.cells), _ROWS_ON_A_PAGE)
    ]
    return "\n\n".join(_table_float(page, number) for number, page in enumerate(pages)) + "\n"


def plot_float(plot: Plot) -> str:
    file = f"figure-{plot.name}.pdf"
    picture = rf"\IfFileExists{{{file}}}{{\includegraphics{{{file}}}}}{{}}"
    caption = rf"\caption{{{_escape(plot.caption)}}}\label{{fig:{plot.name}}}"
    return _float("figure", plot.rendered[1], [picture, caption]) + "\n"


def _escape(text: str) -> str:
    """Characters that pdflatex has no glyph for are written as their code points."""
    escaped = "".join(
        _SPELLED.get(c) or (c if " " <= c <= "~" or "À" <= c <= "ÿ" else f"(U+{ord(c):04X})")
        for c in " ".join(text.split())
    )
    escaped = re.sub(r"(?<![\w-])-(?=\d*\.\d)", "$-$", escaped).replace("--", "-{}-")
    escaped = re.sub(r"(?<!\S)'(?=\w)", "`", escaped)
    escaped = rf"\underline{{{escaped}}}" if isinstance(text, Best) else escaped
    return rf"\textbf{{{escaped}}}" if isinstance(text, Tied) else escaped


def _block(block: Block) -> str:
    match block:
        case Table():
            return table_floats(block)
        case Plot():
            return plot_float(block)
        case list():
            items = (rf"\item {_escape(point)}" for point in block)
            return "\n".join([r"\begin{itemize}", *items, r"\end{itemize}"])
    return _escape(str(block))


def _width(table: Table) -> float:
    """Estimate the printed width in points, on the wide side."""

    def of_text(text: str) -> float:
        sizes = (
            _NARROW
            if c in _NARROW_GLYPHS
            else _WIDE
            if c in _WIDE_GLYPHS or c.isupper()
            else _USUAL
            for c in text
        )
        return sum(sizes) * (_BOLD if isinstance(text, Tied) else 1) + _PADDING

    columns = zip(map(header_lines, table.names), *table.cells, strict=True)
    widths = [max(map(of_text, [*header, *cells])) for header, *cells in columns]
    total, start = 0.0, 0
    for name, span in table.groups or [("", len(widths))]:
        total += max(sum(widths[start : start + span]), of_text(name))
        start += span
    return total - _PADDING


def _table_float(table: Table, number: int) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    def header(place: int, name: str) -> str:
        lines = list(map(_escape, header_lines(name)))
        side, stacked = "l" if place < table.labels else "r", r"\\".join(lines)
        return (
            rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"
            if lines[1:]
            else stacked
        )

    caption = table.caption("The best is underlined; bold is not separable from it")
    label = rf"\label{{tab:{table.name}{f'-{number + 1}' * bool(number)}}}" * bool(table.name)
    columns = "l" * table.labels + "r" * (len(table.headers) - table.labels)
    lines = [
        rf"\caption{{{_escape(f'{table.title}, continued.' if number else caption)}}}{label}",
        r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}",
        r"\toprule",
    ]
    spans, rules, start = [], "", 1
    for name, span in table.groups:
        spans.append(rf"\multicolumn{{{span}}}{{c}}{{{_escape(name)}}}")
        rules += rf"\cmidrule(lr){{{start}-{start + span - 1}}}" * bool(name)
        start += span
    lines += [line(spans), rules] * bool(spans)
    lines += [line([header(*column) for column in enumerate(table.names)]), r"\midrule"]
    in_groups = not all(row[0] for row in table.body)
    for index, row in enumerate(table.body):
        lines += [r"\addlinespace[2pt]"] * bool(index and in_groups and row[0])
        lines.append(line(list(map(_escape, row))))
    return _float("table", _width(table) > _COLUMN, [*lines, r"\bottomrule", r"\end{tabular}"])


def _float(kind: str, wide: bool, lines: list[str]) -> str:
    name = kind + "*" * wide
    return "\n".join([rf"\begin{{{name}}}[!tp]", r"\centering", *lines, rf"\end{{{name}}}"])
