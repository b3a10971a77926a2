"""No module imports itself by way of others. pyproject.toml has the rules between folders."""

import ast
import graphlib
import importlib.util
from pathlib import Path

import grimp

PACKAGE = "jupyter_gpufarm"
ROOT = Path(__file__).parents[1]


def named_in_strings(file):
    """Yield every string of a file, and the full name of what it gives to `import_module`."""
    package = ".".join(file.relative_to(ROOT).parent.parts)
    # `python -m NAME` starts another process, and imports nothing into this one.
    source = file.read_text().replace(f'"-m", "{PACKAGE}', '"')
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(func=ast.Attribute(attr="import_module"), args=[ast.Constant(name), *_]):
                yield importlib.util.resolve_name(name, package)
            case ast.Constant(str(text)) if text != PACKAGE:  # which alone names a folder or a log
                yield text


def test_no_import_closes_a_circle():
    # grimp also finds the imports in functions and under TYPE_CHECKING.
    graph = grimp.build_graph(PACKAGE, cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    for file in (ROOT / PACKAGE).rglob("*.py"):
        name = ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        imports.setdefault(name, set()).update(graph.modules & set(named_in_strings(file)) - {name})
    graphlib.TopologicalSorter(imports).prepare()  # its CycleError lists the circle
