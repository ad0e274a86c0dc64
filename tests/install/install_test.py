"""The packages, made from the build at hand, work wherever they are unpacked and need nothing of that build."""

import os
import re
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

import harness

BUILD = Path(harness.BELAY).parents[1]
SCRIPT = """import belay, numpy as np
x, z = np.arange(100, dtype=np.float16), np.zeros(100, np.float16)
belay.load(belay.__path__[0] + "/share/examples/add.asc", flags="-O0").AddVectors[2](x, x, z, 100)
print(belay.__file__, (z == 2 * x).all())
"""


class Installed(harness.Case):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.packages = Path(scratch.name)
        subprocess.run(["cpack", "-B", cls.packages], cwd=BUILD, check=True, stdout=subprocess.DEVNULL)
        [tarball] = cls.packages.glob("*.tar.gz")
        subprocess.run(["tar", "xf", tarball], cwd=cls.packages, check=True)
        cls.prefix = (cls.packages / tarball.name.removesuffix(".tar.gz")).rename(cls.packages / "moved 目录")
        cls.home = cls.prefix / "lib/belay"

    def execute(self, *command, **environment):
        own = {
            "PATH": f"{self.prefix}/bin:{os.environ['PATH']}",
            "PYTHONPATH": f"{self.prefix}/lib/python3/dist-packages",
            "PYTHONDONTWRITEBYTECODE": "1",
            "BELAY_CACHE_DIR": str(self.packages / "cache"),
        }
        return super().execute(*command, **own | environment)

    def test_runs_an_example_and_writes_nothing_to_its_prefix(self):
        before = sorted(self.prefix.rglob("*"))
        self.assertEqual(self.expect(self.execute("belay", "--home"), 0).stdout.strip(), str(self.home))
        result = self.execute("belay", "run", "-v", "-O0", self.home / "share/examples/broken/missing_flag.asc")
        self.expect(result, 66, "are right", "missing_flag.asc:17: error: Muls")
        self.assertNotIn(str(harness.ROOT), result.stderr)
        self.assertEqual(sorted(self.prefix.rglob("*")), before)

    def test_needs_only_the_compilers_libraries(self):
        for binary in ("bin/belay", "lib/libbelay.so", "_native.abi3.so"):
            for name, path in re.findall(r"(\S+) => (.*) \(", self.execute("ldd", self.home / binary).stdout):
                if not name.startswith(("libc.", "libm.", "libstdc++.", "libgcc_s.")):
                    self.assertEqual(Path(path).resolve().parent, self.home / "lib")

    def test_says_that_the_compiler_is_missing(self):
        result = self.execute("belay", "run", self.write("a.asc", "int main() {}"), PATH=f"{self.prefix}/bin")
        self.expect(result, 64, "cannot find the C++ compiler g++; install it")

    def test_has_the_python_module(self):
        self.expect(self.execute(sys.executable, "-c", SCRIPT), 0, str(self.prefix), "True")

    def test_has_the_cmake_package(self):
        self.write("CMakeLists.txt", "find_package(ASC REQUIRED)\nmessage(found=${BELAY_PREFIX}=)\nproject(p NONE)")
        self.expect(self.execute("cmake", "-B", "build"), 0, f"found={self.home}=")

    def test_the_deb_has_the_same_files_under_usr(self):
        [deb], [tarball] = self.packages.glob("*.deb"), self.packages.glob("*.tar.gz")
        self.expect(self.execute("dpkg-deb", "-x", deb, "root"), 0)
        with tarfile.open(tarball) as archive:
            expected = {name.partition("/")[2] for name in archive.getnames()} - {""}
        usr = self.folder / "root/usr"
        self.assertEqual({str(path.relative_to(usr)) for path in usr.rglob("*")}, expected)
        self.expect(self.execute("dpkg-deb", "-f", deb, "Depends"), 0, "g++", "binutils", "libstdc++")
        self.expect(self.execute(usr / "bin/belay", "--version"), 0, "belay 0.")


unittest.main()
