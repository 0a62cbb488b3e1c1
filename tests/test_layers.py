"""Imports run only downward through the layers, and never in a circle. Those inside functions count too."""

import ast
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["model", "hw", "boards", "sim", "host"]


def imports(root):
    """What each module imports, by full names."""
    files = {}
    for layer in LAYERS:
        for path in (root / layer).rglob("*.py"):
            parts = path.relative_to(root / "host" if layer == "host" else root).with_suffix("").parts
            package = ".".join(["graymem", *parts[:-1]])
            files[package if path.stem == "__init__" else f"{package}.{path.stem}"] = package, path

    def targets(node, package):
        if isinstance(node, ast.Import):
            return [alias.name for alias in node.names]
        if isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            return [name if (name := f"{source}.{alias.name}") in files else source for alias in node.names]
        return []

    return {
        module: {name for node in ast.walk(ast.parse(path.read_text())) for name in targets(node, package)}
        for module, (package, path) in files.items()
    }


def rank(module):
    """Amaranth counts as part of `hw`, which keeps it out of the model. Other libraries lie below everything."""
    package, layer, *_ = [*module.split("."), "host"]
    if package == "graymem":
        return LAYERS.index(layer if layer in LAYERS else "host")
    return LAYERS.index("hw") if package.startswith("amaranth") else 0


def upward(root):
    return [(module, name) for module, names in imports(root).items() for name in names if rank(name) > rank(module)]


def circle(root):
    try:
        TopologicalSorter(imports(root)).prepare()
    except CycleError as error:
        return set(error.args[1])
    return set()


def test_imports_run_one_way():
    assert "graymem.model.errors" in imports(ROOT)["graymem.boards.tools"]
    assert upward(ROOT) == []


def test_no_modules_import_each_other():
    assert circle(ROOT) == set()


def tree(root, sources):
    for name, source in {"host/__init__.py": "", "sim/__init__.py": "", **sources}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(source)
    return root


@pytest.mark.parametrize(
    ("file", "source", "imported"),
    [
        ("hw/lib/a.py", "from ...sim import Simulator", "graymem.sim"),
        ("hw/__init__.py", "from .. import sim", "graymem.sim"),
        ("hw/a.py", "import graymem.sim as s", "graymem.sim"),
        ("hw/a.py", "from graymem import sim", "graymem.sim"),
        ("sim/a.py", "from graymem import ImageMemory", "graymem"),
        ("boards/a.py", "def f():\n    from graymem.files.output import replacing", "graymem.files.output"),
        ("model/a.py", "class C:\n    def f(self):\n        import amaranth.hdl", "amaranth.hdl"),
    ],
)
def test_an_upward_import_is_found(file, source, imported, tmp_path):
    assert [name for _, name in upward(tree(tmp_path, {file: source}))] == [imported]


def test_a_circle_within_a_layer_is_found(tmp_path):
    sources = {
        "host/a.py": "from .link import b",
        "host/link/b.py": "import graymem.c",
        "host/c.py": "def f():\n    from .a import g",
    }
    assert circle(tree(tmp_path, sources)) == {"graymem.a", "graymem.link.b", "graymem.c"}
