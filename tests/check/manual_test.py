"""Every broken kernel in the manual gets its page's finding, and every fix is clean. Also the report's options."""

import os
import pty
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import harness

PAGES = sorted((harness.ROOT / "docs/findings").glob("*.md"))
PREAMBLE = """#include <string>
#include "host.h"
#include "kernel_operator.h"
using namespace AscendC;
template <HardEvent kEvent> __aicore__ inline void Order() { SetFlag<kEvent>(0); WaitFlag<kEvent>(0); }
"""
WARNINGS = ("uninitialized", "truncated")


def program():
    frame = re.search(r"```cpp\n(.*?)```", (harness.ROOT / "docs/findings.md").read_text(), re.S)[1]
    kernels, launches = [], []
    for page in PAGES:
        lines = re.search(r"```diff\n(.*?)```", page.read_text(), re.S)[1].splitlines()
        for version, other in (("broken", "+"), ("fixed", "-")):
            name = f"Kernel{len(kernels)}"
            body = "\n".join(line[1:] for line in lines if line[0] != other)
            kernels.append(re.sub(r"// The page.*", body, frame).replace("Example", name))
            launches.append(f'if (which == "{version} {page.stem}") {name}<<<2>>>(in.bytes(), out.bytes());')
    return f"""{PREAMBLE}{"".join(kernels)}
int main(int, char** arguments) {{
  const std::string which = arguments[1];
  const example::Gm<float> in(std::vector<float>(128)), out(std::vector<float>(128));
  {" ".join(launches)}
  return aclrtSynchronizeDevice();
}}"""


class Manual(harness.Case):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        source, cls.program = Path(scratch.name, "pages.asc"), Path(scratch.name, "pages")
        source.write_text(program())
        subprocess.run([harness.BELAY, "cc", f"-I{harness.ROOT}/examples", source, "-o", cls.program], check=True)

    def launch(self, which, **environment):
        return self.execute(self.program, which, BELAY_REPORT="report.json", **environment)

    def test_broken_kernels(self):
        for kind in (page.stem for page in PAGES):
            with self.subTest(kind):
                self.expect(self.launch(f"broken {kind}"), 0 if kind in WARNINGS else 66, f"[{kind}]")
                self.assertEqual([finding["kind"] for finding in self.findings()], [kind])
                self.assertEqual(self.findings()[0]["severity"], "warning" if kind in WARNINGS else "error")
                self.expect(self.launch(f"broken {kind}", BELAY_STRICT="1"), 66, ": error: ")

    def test_fixed_kernels(self):
        for page in PAGES:
            with self.subTest(page.stem):
                self.assertEqual(self.expect(self.launch(f"fixed {page.stem}", BELAY_STRICT="1"), 0).stderr, "")
                self.assertEqual(self.findings(), [])

    def test_findings_do_not_depend_on_threads(self):
        for page in PAGES:
            said = {self.launch(f"broken {page.stem}", BELAY_THREADS=count).stderr for count in ("1", "2", "16")}
            self.assertEqual(len(said), 1, said)

    def test_no_check_is_silent_but_never_hangs(self):
        for kind in (page.stem for page in PAGES):
            with self.subTest(kind):
                result = self.launch(f"broken {kind}", BELAY_NO_CHECK="1")
                self.expect(result, 66 if kind in ("assert", "capacity", "deadlock", "queue") else 0)

    def test_suppressions(self):
        self.launch("broken race")
        line = self.findings()[0]["related"][0]["line"]
        for rules, status in [
            (f"race pages.asc:{line}", 0),
            ("\ufeff# why\r\n* pages.asc # all\r\n", 0),
            ("race pages.asc:1", 66),
            ("race ges.asc", 66),
            ("flag pages.asc", 66),
            ("rase pages.asc", 64),
            ("race", 64),
        ]:
            with self.subTest(rules):
                self.expect(self.launch("broken race", BELAY_SUPPRESS=self.write("rules", rules)), status)
        self.expect(self.launch("broken deadlock", BELAY_SUPPRESS=self.write("rules", "* pages.asc")), 66)

    def test_colour_only_on_a_terminal(self):
        self.assertNotIn("\033", self.launch("broken race").stderr)
        reader, terminal = pty.openpty()
        subprocess.run([self.program, "broken race"], stderr=terminal, env={"TERM": "xterm"})
        self.assertIn(b"\033[1;31merror:", os.read(reader, 4096))
        os.close(reader)
        os.close(terminal)


unittest.main()
