import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ABOVE_THE_WINDOW = ("aomtrack_cli", "aomtrack_bench")
# A module may import from its own layer and those below. The value types are not listed: they are lowest.
LAYERS = (
    "batches",
    "jobs",
    "recordings",
    "pipeline finders compilation",
    "training",
    "findings",
    "outputs",
    "results",
    "stills boxes ensembles",
    "tracking",
    "analysis",
    "fitting",
    "detection",
    "sources",
    "frames",
    "kernels",
    "model",
)
DEPTHS = {name: depth for depth, layer in enumerate(LAYERS) for name in layer.split()}


def imports(path):
    """Those inside functions too, but not those that are for type checking alone."""
    nodes = [ast.parse(path.read_text(encoding="utf-8"))]
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (prefix + alias.name for alias in node.names)
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            nodes += ast.iter_child_nodes(node)


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("gui", ABOVE_THE_WINDOW),
        ("tracker", (*ABOVE_THE_WINDOW, "aomtrack_gui", "PyQt6")),
        ("tracker/aomtrack/model", "numba"),
    ],
)
def test_packages_import_one_way(folder, forbidden):
    found = [(path.name, name) for path in (ROOT / folder).rglob("*.py") for name in imports(path)]
    assert found
    assert [(file, name) for file, name in found if name.startswith(forbidden)] == []


def test_the_trackers_layers_import_one_way():
    package = ROOT / "tracker" / "aomtrack"
    pairs = {
        (path.relative_to(package).parts[0].removesuffix(".py"), name.split(".")[1])
        for path in package.rglob("*.py")
        for name in imports(path)
        if name.startswith("aomtrack.")
    }
    assert {importer for importer, _ in pairs} >= set(DEPTHS)
    bottom = len(LAYERS)
    assert [pair for pair in pairs if DEPTHS.get(pair[0], bottom) > DEPTHS.get(pair[1], bottom)] == []


def test_only_training_imports_jax():
    users = {
        path.parent.name
        for path in (ROOT / "tracker").rglob("*.py")
        for name in imports(path)
        if name.startswith(("jax", "optax"))
    }
    assert users == {"training"}
