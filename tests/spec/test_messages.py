"""Snapshots of the checker's messages. `UPDATE=1 pytest tests/spec` rewrites them."""

import os
from pathlib import Path

import pytest

import reducta

FOLDER = Path(__file__).parent / "messages"


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.reducta")))
def test_every_fault_is_found_in_one_go(name, monkeypatch):
    monkeypatch.chdir(FOLDER)
    found = reducta.check(f"{name}.reducta")
    text = "\n\n".join(diagnostic.render() for diagnostic in found) + "\n"
    snapshot = FOLDER / f"{name}.txt"
    if os.environ.get("UPDATE"):
        snapshot.write_text(text)
    assert text == snapshot.read_text()
    assert all(diagnostic.span and diagnostic.help for diagnostic in found)
    assert max(map(len, text.splitlines())) <= 100
