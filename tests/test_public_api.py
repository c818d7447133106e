"""The exported names are typed and documented, because the API reference is generated from them."""

import ast
import dataclasses
import inspect
import re
import subprocess
import sys
import textwrap
import typing
from functools import cached_property
from pathlib import Path

import pytest

import ontogauge as og

EXPORTS = {name: getattr(og, name) for name in og.__all__ if name != "__version__"}
CLASSES = {name: value for name, value in EXPORTS.items() if inspect.isclass(value)}


def collect_functions():
    """Return the exported functions, and the public methods and properties of the exported classes, by name."""
    functions = {name: value for name, value in EXPORTS.items() if name not in CLASSES}
    for class_name, cls in CLASSES.items():
        for name, member in inspect.getmembers_static(cls):
            if isinstance(member, property | cached_property | classmethod | staticmethod):
                member = getattr(member, "fget", None) or getattr(member, "func", None) or member.__func__
            if inspect.isfunction(member) and not name.startswith("_"):
                functions[f"{class_name}.{name}"] = member
    return functions


FUNCTIONS = collect_functions()


def contains_any(annotation):
    """Return whether `annotation` has `Any`, other than in NumPy's own array and scalar types."""
    origin = typing.get_origin(annotation)
    if getattr(origin, "__module__", "").startswith("numpy"):
        return False
    if isinstance(annotation, str | typing.ForwardRef):
        return bool(re.search(r"\bAny\b", str(annotation)))
    arguments = annotation if isinstance(annotation, list) else typing.get_args(annotation)
    return annotation is typing.Any or any(map(contains_any, arguments))


def find_undocumented_names(names, docstring):
    return [name for name in names if not re.search(rf"(?m)^ +\**(\w+, )*{name}(, \w+)*: \S", docstring)]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function_is_typed_and_documented(name):
    function = FUNCTIONS[name]
    parameters = [parameter for parameter in inspect.signature(function).parameters if parameter not in ("self", "cls")]
    for variant in (function, *typing.get_overloads(function)):
        assert "return" in variant.__annotations__
        assert [key for key, annotation in variant.__annotations__.items() if contains_any(annotation)] == []
    assert set(parameters) <= function.__annotations__.keys()
    assert function.__doc__
    assert find_undocumented_names(parameters, function.__doc__) == []


@pytest.mark.parametrize("name", CLASSES)
def test_class_is_typed_and_documented(name):
    cls = CLASSES[name]
    attributes = {key: value for key, value in inspect.get_annotations(cls).items() if not key.startswith("_")}
    assert [key for key, annotation in attributes.items() if contains_any(annotation)] == []
    # A dataclass without a docstring gets its signature as `__doc__`.
    assert ast.get_docstring(ast.parse(textwrap.dedent(inspect.getsource(cls))).body[0])
    assert find_undocumented_names(attributes, cls.__doc__) == []


@pytest.mark.parametrize("name", [name for name in EXPORTS if name not in CLASSES])
def test_function_result_class_is_exported(name):
    result_type = EXPORTS[name].__annotations__["return"]
    if dataclasses.is_dataclass(result_type):
        assert result_type in CLASSES.values()
    else:
        assert re.search("DataFrame|None|Ontology|Measure", str(result_type))


def test_exports_for_type_checkers_equal_runtime_exports():
    nodes = list(ast.walk(ast.parse(Path(og.__file__).read_text())))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module.startswith("ontogauge")]
    assert sorted(alias.name for node in imports for alias in node.names) == sorted(og.__all__)


def test_unknown_name_raises_attribute_error():
    with pytest.raises(AttributeError, match="anotate"):
        og.anotate  # noqa: B018


def test_import_is_lazy_and_functions_never_import_pandas(examples_directory):
    program = (
        "import sys, ontogauge as og; assert 'polars' not in sys.modules;"
        "[getattr(og, name) for name in og.__all__]; og.annotate(sys.argv[1], ['wok']);"
        "og.measure(sys.argv[1], 'lin').score_table([('wok', 'pan')]); assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, examples_directory / "kitchen.obo"], check=True)
