"""Runs the belay command, whose path is the script's first argument, in a scratch directory."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BELAY = str(Path(sys.argv.pop(1)).resolve())
ROOT = Path(__file__).resolve().parents[2]


class Case(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def execute(self, *command, **environment):
        return subprocess.run(
            [str(part) for part in command],
            cwd=self.folder,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
        )

    def belay(self, *arguments, **environment):
        return self.execute(BELAY, *arguments, **environment)

    def findings(self, name="report.json"):
        return json.loads((self.folder / name).read_text())["findings"]

    def expect(self, result, status, *phrases):
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        for phrase in phrases:
            self.assertIn(phrase, result.stdout + result.stderr)
        return result
