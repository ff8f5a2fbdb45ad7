import re
from pathlib import Path

GUIDE = Path(__file__).parents[2] / "doc" / "reference" / "scripting.md"


def test_the_examples_run_in_order(tmp_path, monkeypatch, capsys):
    examples = re.findall(r"```python\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples), {})
    assert "device=tablet has faded" in capsys.readouterr().out
