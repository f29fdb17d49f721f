"""Finding the commands and Python blocks in the docs. CONTRIBUTING.md explains the marks."""

import re
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
NOT_CODE = ("csv", "html", "json", "mermaid", "text", "xml")
_NOT_RUN = re.compile(r"<!-- not run(?: `([^`]+)`)?: (\S.*?) -->", re.DOTALL)
_LISTENS = "<!-- runs beside the command above -->"


class Example(NamedTuple):
    page: Path
    line: int
    language: str
    code: str
    not_run: str = ""
    """The reason, if it is marked so."""
    beside: "Example | None" = None
    """The command that this one listens to."""

    @property
    def name(self):
        return f"{self.page.name}:{self.line}"


def examples_in(page):
    """A block that has no known language, or a mark that fits nothing, is an error and is not passed over."""
    examples, marks = [], ""
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type in ("fence", "code_block") and token.info not in NOT_CODE:
            first = token.map[0] + 2
            if token.info not in ("sh", "python"):
                raise ValueError(f"{page.name}:{first - 1}: label the block sh, python or one of {NOT_CODE}")
            beside = examples[-1] if _LISTENS in marks else None
            found = [
                Example(page, first + line, token.info, code, "", beside) for line, code in _split(token)
            ]
            examples += _marked(found, marks)
        marks = marks + token.content if token.type == "html_block" else ""
    return examples


def _split(block):
    """Python, or a script, is one example. Any other shell block has one on each line."""
    if block.info == "python" or block.content.startswith("#!"):
        return [(0, block.content)]
    commands = re.finditer(r"^ *[^#\s](?:\\\n|.)*", block.content, re.MULTILINE)
    return [(block.content.count("\n", 0, each.start()), each[0]) for each in commands]


def _marked(examples, marks):
    for start, reason in _NOT_RUN.findall(marks):
        if not any(each.code.startswith(start) for each in examples):
            raise ValueError(f"{examples[0].name}: no command here starts with {start!r}")
        examples = [
            each._replace(not_run=reason) if each.code.startswith(start) else each for each in examples
        ]
    return examples
