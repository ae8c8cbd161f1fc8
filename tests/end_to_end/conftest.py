import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = Path(sys.executable).with_name("evalkit")


@pytest.fixture
def evalkit(tmp_path):
    """Run the installed command in a scratch folder, and give what it printed."""

    def run(*words, code=0, program=COMMAND, **options):
        done = subprocess.run([program, *words], cwd=tmp_path, capture_output=True, encoding="utf-8", **options)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run
