import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ABOVE_THE_WINDOW = ("aomtrack_cli", "aomtrack_bench")
ABOVE_THE_MODEL = tuple(
    f"aomtrack.{name}" for name in ("fitting", "detection", "tracking", "training", "sources", "outputs")
)


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path.name, prefix + alias.name) for alias in node.names)


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("gui", ABOVE_THE_WINDOW),
        ("tracker", (*ABOVE_THE_WINDOW, "aomtrack_gui", "PyQt6", "pyqtgraph")),
        ("tracker/aomtrack/kernels", ABOVE_THE_MODEL),
        ("tracker/aomtrack/model", (*ABOVE_THE_MODEL, "aomtrack.kernels", "numba")),
    ],
)
def test_imports_go_one_way(folder, forbidden):
    found = list(imports(folder))
    assert found
    assert [(file, name) for file, name in found if name.startswith(forbidden)] == []
