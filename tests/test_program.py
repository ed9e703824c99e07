import shutil
from importlib.metadata import version
from pathlib import Path

from snolink import program


def test_a_changed_word_list_makes_another_version(tmp_path, monkeypatch):
    released = program.program_version()
    copy = shutil.copytree(Path(program.__file__).parent, tmp_path / "snolink")
    monkeypatch.setattr(program, "__file__", str(copy / "program.py"))
    assert program.program_version.__wrapped__() == released
    anatomy = copy / "nlp" / "anatomy.py"
    anatomy.write_text(anatomy.read_text().replace("scalp", "crown"))
    changed = program.program_version.__wrapped__()
    assert changed != released and changed.startswith(f"{version('snolink')}+")
