"""The command line, the files it reads and writes, and the cache."""

import concurrent.futures
import subprocess
import time
import unittest
from pathlib import Path

import harness

HELLO = (
    '#include <cstdio>\nint main(int n, char** words) { std::printf("%s %s\\n", GREETING, words[n - 1]); return 3; }\n'
)
KERNEL = """#include "kernel_operator.h"
#include "acl/acl.h"
__global__ __vector__ void Fails() {  // COMMENT
  ascendc_assert(false);
}
int main() { Fails<<<1, nullptr, nullptr>>>(); return aclrtSynchronizeStream(nullptr); }
"""


class Arguments(harness.Case):
    def test_run_passes_on_arguments_output_and_status(self):
        result = self.belay("run", "-D", 'GREETING="hi"', self.write("a.cc", HELLO), "--", "--soc")
        self.assertEqual((result.returncode, result.stdout, result.stderr), (3, "hi --soc\n", ""))

    def test_findings_keep_their_lines_when_the_library_has_moved(self):
        examples = harness.ROOT / "examples"
        source = self.write("racy.cce", (examples / "partial_max.cce").read_text().replace(", loaded)", ")"))
        self.expect(self.belay("cc", "-O0", f"-I{examples}", source, "-o", "racy"), 0)
        self.write("moved/libbelay.so", (Path(harness.BELAY).parents[1] / "lib/libbelay.so").read_bytes())
        self.expect(self.execute("./racy", LD_LIBRARY_PATH="moved"), 66, "racy.cce:26: error: TPARTMAX")

    def test_mistakes_are_named(self):
        source = self.write("a.asc", "int main() {}")
        (self.folder / "folder.asc").mkdir()
        for arguments, phrase in [
            ([], "Usage"),
            (["launch"], "launch"),
            (["run"], "no source"),
            (["run", "missing.asc"], "missing.asc: No such file"),
            (["run", "folder.asc"], "not a file"),
            (["run", self.write("notes.txt", "")], "follow --"),
            (["run", "--soc", "Ascend1", source], "Ascend910B4"),
            (["run", "--npu-arch=dav-1", source], "dav-2201"),
            (["run", "--soc=Ascend950", "--npu-arch=dav-2201", source], "does not have"),
            (["run", "--threads", "0", source], "--threads"),
            (["run", "--cce-auto-sync=maybe", source], "on or off"),
            (["run", "--frobnicate", source], "--frobnicate"),
            (["run", "-fnonsense", source], "-fnonsense"),
            (["run", "-lnowhere", source], "nowhere"),
            (["run", "--compiler", "no-such-c++", source], "no-such-c++"),
            (["run", "--suppress", "none.txt", source], "none.txt"),
            (["run", "--report", "no/such/report.json", source], "report.json"),
            (["run", "--report", source, source], "overwritten"),
            (["cc", source, "-o", source], "overwritten"),
            (["cc", source, "-I"], "-I needs"),
        ]:
            with self.subTest(arguments):
                self.assertEqual(self.expect(self.belay(*arguments), 64, phrase).stdout, "")
        self.expect(self.belay("run", source, BELAY_THREADS="many"), 64, "BELAY_THREADS")

    def test_help_and_version(self):
        self.expect(self.belay("--version"), 0, "belay 0.")
        self.expect(self.belay("run", "--help"), 0, "--no-check", "Exit status")

    def test_the_soc_reaches_the_program(self):
        text = '#include <cstdio>\n#include "acl/acl.h"\nint main() { std::puts(aclrtGetSocName()); }'
        source = self.write("a.cpp", text)
        self.expect(self.belay("run", source), 0, "Ascend910B2")
        self.expect(self.belay("run", "--soc", "ascend910b4", source), 0, "Ascend910B4")
        self.expect(self.belay("run", "--npu-arch=dav-3510", source), 0, "Ascend950")

    def test_compile_errors_cite_the_users_line(self):
        kernel = "__global__ void K(int a,\n int b) {\n nonsense;\n}\nint main() { K<<<1,\n0>>>(1,\n2);\nrubbish; }"
        self.expect(self.belay("run", self.write("a.asc", kernel)), 65, "a.asc:3:", "a.asc:8:")
        self.assertNotIn("belay_key", self.belay("run", "a.asc").stderr)
        self.assertNotIn("crtbegin", self.expect(self.belay("run", self.write("empty.asc", "")), 65, "main").stderr)
        self.expect(self.belay("run", self.write("b.asc", "\nint main() { K<<<1>>; }")), 65, "b.asc:2: error: a launch")
        self.expect(self.belay("run", self.write("c.asc", "int x = " + "(" * 100_000)), 65, "nest more than")

    def test_what_belay_lacks_is_named(self):
        self.expect(self.belay("run", self.write("a.asc", '#include "acl/acl_mdl.h"')), 69, "acl/acl_mdl.h is part of")
        self.expect(self.belay("run", self.write("b.asc", "int main() { aclrtLaunchCallback(); }")), 69, "not in belay")

    def test_objects_libraries_and_dependencies(self):
        self.write("my headers/value.h", "inline int Value() { return 7; }")
        self.write("library.asc", '#include "value.h"\nint Get() { return Value(); }')
        self.write("main.cpp", "int Get();\nint main() { return Get(); }")
        self.expect(self.belay("cc", "-c", "-MD", "-I", "my headers", "library.asc"), 0)
        self.assertIn("my\\ headers/value.h", (self.folder / "library.d").read_text())
        self.expect(self.belay("cc", "-shared", "library.o", "-o", "libget.so"), 0)
        self.expect(self.belay("cc", "main.cpp", "-L.", "-lget", "-lascendcl", "-Wl,-rpath,$ORIGIN", "-o", "main"), 0)
        self.expect(self.execute("./main", PATH=""), 7)


class Files(harness.Case):
    def test_as_people_save_them(self):
        for compiler, name, content in [
            ("g++", "bom.asc", b"\xef\xbb\xbf" + KERNEL.encode()),
            ("g++", "crlf.asc", KERNEL.replace("\n", "\r\n").encode()),
            ("g++", "gbk.asc", KERNEL.replace("COMMENT", "核函数").encode("gbk")),
            ("g++", '我的 算子/a "b".asc', KERNEL.encode()),
            ("clang++", "我的 算子/c.asc", KERNEL.encode()),
        ]:
            with self.subTest(name):
                result = self.belay("run", "--compiler", compiler, "--report=report.json", self.write(name, content))
                self.expect(result, 66, f"{name}:4: error")
                self.assertEqual([(each["file"], each["line"]) for each in self.findings()], [(name, 4)])

    def test_ambiguous_ones_are_explained(self):
        self.expect(self.belay("run", self.write("a.asc", KERNEL.encode("utf-16"))), 64, "UTF-16")
        trap = KERNEL.replace("COMMENT", "運").encode("gbk")
        self.expect(self.belay("run", self.write("b.asc", trap)), 65, "b.asc:3:", "GBK")


class Cache(harness.Case):
    def run_verbosely(self, *arguments, **environment):
        return self.belay("run", "-v", *arguments, BELAY_CACHE_DIR=str(self.folder / "cache"), **environment)

    def test_follows_contents(self):
        source = self.write("a.cpp", '#include "v.h"\nint main() { return V; }')
        self.write("far/v.h", "#define V 1")
        self.expect(self.run_verbosely("-Ifar", source), 1, "g++")
        self.write("far/v.h", "#define V 2")
        self.expect(self.run_verbosely("-Ifar", source), 2, "g++")
        self.write("far/v.h", "#define V 1")
        self.assertEqual(self.expect(self.run_verbosely("-Ifar", source), 1).stderr, "")
        self.write("v.h", "#define V 3")
        self.expect(self.run_verbosely("-Ifar", source), 3)

    def test_follows_libraries(self):
        source = self.write("a.cpp", "int Get();\nint main() { return Get(); }")
        for value in (4, 5):
            self.expect(self.belay("cc", "-c", self.write("get.cpp", f"int Get() {{ return {value}; }}")), 0)
            self.expect(self.execute("ar", "rcs", "libget.a", "get.o"), 0)
            self.expect(self.run_verbosely(source, "-L.", "-lget"), value)

    def test_repeats_warnings(self):
        source = self.write("a.cpp", "int main() { int idle; }")
        for _ in range(2):
            self.expect(self.run_verbosely("-Wall", source), 0, "unused variable")

    def test_is_bounded_and_spares_other_files(self):
        self.write("cache/mine.txt", "keep")
        for value in range(8):
            source = self.write("a.cpp", f"int main() {{ return {value}; }}")
            self.expect(self.run_verbosely(source, BELAY_CACHE_MB="0"), value)
        self.assertLessEqual(len(list((self.folder / "cache").glob("*/*"))), 2)
        self.assertEqual((self.folder / "cache/mine.txt").read_text(), "keep")

    def test_survives_concurrent_and_killed_runs(self):
        source = self.write("a.cpp", "#include <cstdio>\nint main() { return 9; }")
        cache = self.folder / "cache"
        victim = subprocess.Popen(["env", f"BELAY_CACHE_DIR={cache}", harness.BELAY, "run", source], cwd=self.folder)
        while victim.poll() is None and not list(cache.glob("*/*/*")):
            time.sleep(0.001)
        victim.kill()
        victim.wait()
        with concurrent.futures.ThreadPoolExecutor(6) as pool:
            for result in pool.map(lambda size: self.run_verbosely(source, BELAY_CACHE_MB=size), ["0", "100"] * 3):
                self.expect(result, 9)


unittest.main()
