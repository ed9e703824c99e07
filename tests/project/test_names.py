import ast
from collections import defaultdict

from support.needs import ROOT

# Triton prescribes the first name. The second means the same in the agent and in the paper's corpora.
IN_BOTH_PACKAGES = {"TritonPythonModel": 2, "Mention": 2}


def test_no_two_classes_share_a_name():
    places = defaultdict(list)
    for path in [*ROOT.glob("agent/snolink/**/*.py"), *ROOT.glob("training/snolink_training/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                places[node.name].append(f"{path.relative_to(ROOT)}:{node.lineno}")
    assert places
    assert {name: found for name, found in places.items() if len(found) > IN_BOTH_PACKAGES.get(name, 1)} == {}
