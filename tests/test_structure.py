"""Imports go one way, and rules and steps agree."""

import ast
import re
from pathlib import Path

import pytest

from pipeline.common.errors import GazecapError
from pipeline.flow import code
from pipeline.flow import steps as steps_module
from pipeline.flow.steps import check_arguments, steps
from tests.helpers import ROOT

LAYERS = "layout common settings corpora speech gaze analysis vision metrics captioning flow reporting audit demo benchmarks commands"
RULES = "".join(path.read_text() for path in (ROOT / "workflow").rglob("*.smk"))


def test_a_package_imports_only_those_below_it():
    order = LAYERS.split()
    assert {path.stem for path in (ROOT / "pipeline").glob("[a-z]*")} == set(order)
    for path in (ROOT / "pipeline").glob("*/**/*.py"):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        if path.name != "scaling.py":  # which times every stage, and finds them by name
            for imported in code.imports_of(module) - {"pipeline"}:
                assert order.index(imported.split(".")[1]) <= order.index(module.split(".")[1]), (
                    f"{module} imports {imported}"
                )


def test_the_workflow_uses_no_private_part_of_snakemake():
    """test_limits.py fails if register_resource, which Snakemake's manual does not mention, stops working."""
    assert set(re.findall(r"\bworkflow\.(\w+)", RULES)) == {"register_resource", "rules"}
    assert "inputflags" not in RULES


def test_every_step_documents_its_arguments():
    for module, name in set(re.findall(r"call=steps\.(\w+\.\w+)\.(\w+)", RULES)):
        tree = ast.parse(code.source_file(f"pipeline.{module}").read_text())
        function = next(node for node in tree.body if getattr(node, "name", "") == name)
        explained = set(re.findall(r"`(\w+)`", (ast.get_docstring(function) or "") + steps_module.__doc__))
        assert {argument.arg for argument in function.args.args} <= explained, name


def test_a_wrong_name_or_argument_is_found_without_running():
    with pytest.raises(AttributeError, match="did you mean write_maps"):
        _ = steps.gaze.maps.write_map
    with pytest.raises(GazecapError, match="has no argument sigma and needs word_gaze"):
        check_arguments("saliency", steps.gaze.maps.write_maps, ["sigma"])


@pytest.mark.parametrize(
    "statement",
    [
        "import mine.helper",
        "import mine.helper as h",
        "from mine import helper",
        "from . import helper",
        "from .helper import x",
        "def late():\n    from mine.helper import *",
        "import importlib\nimportlib.import_module('mine.helper')",
        "__import__(f'mine.{x}')",
    ],
)
def test_the_digest_sees_every_form_of_import(statement):
    Path("mine").mkdir()
    for name, text in (("__init__", ""), ("helper", "from pipeline.metrics import ssd"), ("main", statement)):
        Path(f"mine/{name}.py").write_text(text)
    code.summary.cache_clear()
    code._digest_and_imports.cache_clear()
    assert {"mine", "mine.helper", "pipeline.metrics.ssd"} <= code.module_digests(["mine.main"]).keys()


def test_reading_captions_does_not_depend_on_reports():
    assert not [
        name
        for name in code.module_digests(["pipeline.corpora.coco"])
        if re.search("reporting|flow|gaze", name)
    ]


def test_every_setting_is_read_by_some_code():
    """test_every_setting shows that it reaches its rule. Here something has to take it out of its section."""
    from pipeline.settings.load import fields

    sources = [
        path for path in (ROOT / "pipeline").rglob("*.py") if path.name not in ("differences.py", "older.py")
    ]
    read = {
        node.attr
        for path in sources
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Attribute)
    }
    read |= set(re.findall(r"\bS(?:\.\w+)?\.(\w+)", RULES)) | set(re.findall(r"\bS\.(\w+)", RULES))
    by_name = {
        "version",
        "preset",
        "keep",
        "study.transcript_file",
        "study.words_file",
    }  # read with getattr or as keys
    assert {name for name, _ in fields() if name.rpartition(".")[2] not in read} <= by_name
