import os
import sys

import pytest

from molsleuth.cli import main

NAME = "a\x1b[2J\x07\x9bb"


@pytest.mark.skipif(os.name != "posix", reason="Windows allows no such names")
@pytest.mark.parametrize(
    "commands",
    [
        ["read {}.missing"],
        ["read {}.smi"],
        ["library add {}.smi", "library list", "library records {}"],
        ["library build {}.smi --output {}.lib"],
        ["identify {}.txt --library LIBRARY --report {}.html"],
        ["identify --batch . --library LIBRARY --csv"],
    ],
)
def test_control_characters_stay_out(commands, small_library, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MOLSLEUTH_DATA", str(tmp_path / ".data"))
    (tmp_path / f"{NAME}.smi").write_text("CCO ethanol\nC1CC broken\n")
    (tmp_path / f"{NAME}.txt").write_text("13C NMR 171.1, 60.4, 21.0, 14.2")
    for command in commands:
        words = command.replace("LIBRARY", str(small_library)).split()
        monkeypatch.setattr(sys, "argv", ["molsleuth", *(word.format(NAME) for word in words)])
        with pytest.raises(SystemExit):
            main()
        printed = "".join(capsys.readouterr())
        assert "[2J" in printed
        assert not set("\x1b\x07\x9b") & set(printed)
