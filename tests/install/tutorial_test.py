"""Follows the tutorial: saves its files, applies its changes, runs its commands, and expects what it shows."""

import os
import re
import unittest
from pathlib import Path

import harness

BLOCK = re.compile(r"(?:`([\w.]+)`[.:]\n\n)?```(\w+)\n(.*?)^```", re.S | re.M)


class Tutorial(harness.Case):
    def change(self, name, diff):
        """Each stretch between `@@` lines must be found once."""
        text = (self.folder / name).read_text()
        for hunk in diff.split("@@\n"):
            old, new = ("".join(line[1:] for line in hunk.splitlines(True) if line[0] != sign) for sign in "+-")
            self.assertEqual(text.count(old), 1, old)
            text = text.replace(old, new)
        self.write(name, text)

    def converse(self, session):
        """`...` stands for any text, and a time for any time. A command must succeed or show its status."""
        path = f"{Path(harness.BELAY).parent}:{os.environ['PATH']}"
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", session, re.M):
            result = self.expect(self.execute("bash", "-c", f"exec 2>&1; {command}", PATH=path), 0)
            pattern = re.escape(shown).replace(r"\.\.\." + "\\\n", "(.*\n)*?").replace(r"\.\.\.", ".*")
            pattern = re.sub(r"[\d.\\]+ us", "[0-9.]+ us", pattern)
            self.assertRegex(result.stdout, rf"\A{pattern}\Z")
            yield command

    def test_works_as_written(self):
        commands = []
        for name, language, text in BLOCK.findall((harness.ROOT / "docs/tutorial.md").read_text()):
            if language == "console":
                commands += self.converse(text)
            else:
                (self.change if language == "diff" else self.write)(name, text)
        self.assertGreaterEqual(len(commands), 6)


unittest.main()
