import ast
import graphlib
from pathlib import Path

import cepd


def siblings_imported_by(module):
    for node in ast.walk(ast.parse(module.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level == 1:
            yield from [node.module] if node.module else (alias.name for alias in node.names)


def test_modules_import_each_other_in_one_direction():
    """Imports that only the type checker follows count too."""
    modules = Path(cepd.__file__).parent.glob("*.py")
    graph = {module.stem: set(siblings_imported_by(module)) for module in modules}
    order = list(graphlib.TopologicalSorter(graph).static_order())  # raises CycleError
    assert order.index("_guard") < order.index("_session")
