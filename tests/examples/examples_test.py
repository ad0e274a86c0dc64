"""The examples are right and clean, and every piece of their synchronisation is missed when it is taken out.

Sources named after the command are tried in place of the examples.
"""

import re
import sys
import unittest
from pathlib import Path

import harness

SOURCES = [Path(name).resolve() for name in sys.argv[1:]] or sorted((harness.ROOT / "examples").glob("*.[ac][sc][ce]"))
del sys.argv[1:]


def mutants(text):
    """Yields the source without each flag pair, barrier, SyncAll wait for an event, or handover between queues."""
    for pair in sorted(set(re.findall(r"set_flag\((PIPE_\w+, PIPE_\w+),", text))):
        yield pair, re.sub(rf"(set|wait)_flag\({pair},.*;", ";", text)
    for event in sorted(set(re.findall(r"SetFlag<(HardEvent::\w+)>", text))):
        yield event, re.sub(rf"(Set|Wait)Flag<{event}>.*;", ";", text)
    for match in re.finditer(r"\b(Order<HardEvent::\w+>|SyncAll|pipe_barrier|PipeBarrier<\w+>)\(.*;", text):
        line = text.count("\n", 0, match.start()) + 1
        yield f"{match[1]} at line {line}", text[: match.start()] + ";" + text[match.end() :]
    for event in re.findall(r"Event<.*> (\w+) =", text):
        yield event, text.replace(f", {event})", ")")
    for declared in re.findall(r"TQue<.*> (.*);", text):
        queues = declared.replace(", ", "|")
        yield declared, re.sub(rf"(\w+ = )?({queues})\.(EnQue|DeQue).*;", ";", text)


class Examples(harness.Case):
    def test_are_right_and_clean(self):
        for source in SOURCES:
            with self.subTest(source.name):
                self.assertEqual(self.expect(self.belay("run", "--strict", "-O0", source), 0).stderr, "")

    def test_need_all_their_synchronisation(self):
        count = 0
        for source in SOURCES:
            for removed, text in mutants(source.read_text()):
                count += 1
                with self.subTest(f"{source.name} without {removed}"):
                    result = self.belay("run", "-O0", f"-I{source.parent}", self.write(source.name, text))
                    self.expect(result, 66, "race]")
        self.assertGreater(count, len(SOURCES))
        print(f"{count} removals")

    def test_the_broken_one_has_one_finding(self):
        result = self.belay("run", "-O0", "--report", "report.json", harness.ROOT / "examples/broken/missing_flag.asc")
        self.expect(result, 66, "are right", "also on 47 other cores", "SetFlag<HardEvent::MTE2_V>")
        self.assertEqual([finding["kind"] for finding in self.findings()], ["race"])


unittest.main()
