import ast
from collections import defaultdict

import pytest

from support.needs import ROOT


@pytest.mark.parametrize("package", ["agent/snolink", "training/snolink_training"])
def test_no_two_classes_of_a_package_share_a_name(package):
    places = defaultdict(list)
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                places[node.name].append(f"{path.relative_to(ROOT)}:{node.lineno}")
    assert places
    assert {name: found for name, found in places.items() if len(found) > 1} == {}
