import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = ["model", "hw", "boards", "sim", "host"]


def test_imports_run_one_way():
    upward = []
    for rank, layer in enumerate(LAYERS[:-1]):
        for path in (ROOT / layer).rglob("*.py"):
            depth = len(path.relative_to(ROOT).parts)
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.ImportFrom) and node.level == depth:
                    targets = [node.module.split(".")[0]] if node.module else [name.name for name in node.names]
                    upward += [(path, target) for target in targets if target not in LAYERS[: rank + 1]]
    assert upward == []


def test_the_model_needs_no_amaranth():
    assert [
        path
        for path in (ROOT / "model").rglob("*.py")
        if "import amaranth" in path.read_text() or "from amaranth" in path.read_text()
    ] == []
