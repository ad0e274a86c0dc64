"""gdb, clangd and SARIF, as the manual describes them."""

import json
import subprocess
import unittest

import harness

SOURCE = """#include <pto/pto-inst.hpp>
#include "kernel_operator.h"
using namespace AscendC;
template <int kCount> __global__ __vector__ void Halve(__gm__ half* x, half factor, bfloat16_t other) {
  GlobalTensor<half> x_gm;
  x_gm.SetGlobalBuffer(x, kCount);
  const LocalTensor<half> tile(TPosition::VECCALC, 64, kCount);
  pto::Tile<pto::TileType::Vec, half, 2, 16> rows;
  pto::TASSIGN(rows, 64);
  DataCopy(tile, x_gm, kCount);
  if (g_coreType == AIV) Muls(tile, tile, factor, kCount);
}
int main() {
  static half x[32];
  for (int i = 0; i < 32; ++i) x[i] = i + 0.5;
  Halve<32><<<COUNT, nullptr, nullptr>>>(x, 0.25, -3);
}
"""
NAME = "a 核#.asc"


class Tools(harness.Case):
    def setUp(self):
        super().setUp()
        self.write(NAME, SOURCE)

    def test_gdb_breaks_prints_and_stops_at_a_finding(self):
        commands = f"""break '{NAME}':10 if $block() == 0
            run
            print factor
            print other
            print x_gm
            next
            print tile
            print rows
            continue
            print tile.bytes_"""
        result = subprocess.run(
            [harness.BELAY, "run", "--gdb", "-DCOUNT=1", NAME],
            cwd=self.folder,
            input=commands + "\n",
            capture_output=True,
            text=True,
        )
        self.expect(
            result,
            0,
            "10\t  DataCopy(tile, x_gm, kCount);",
            "$1 = 0.25\n",
            "$2 = -3\n",
            "$3 = GlobalTensor<half> of 32 at 0x",
            "$4 = LocalTensor<half> of 32 at UB 64 = {0.5, 1.5, 2.5,",
            "$5 = Tile<Vec, half, 2, 16> at 64 = {{0.5, 1.5,",
            "15.5}, {16.5,",
            "belay: Muls reads UB bytes 64..127 that DataCopy may still be writing [race]",
            "$6 = 64",
        )
        self.assertRegex(result.stdout, r"\[race\]\n#\d+ [^$]*:11\n11\t")

    def test_clangd_finds_only_real_errors(self):
        self.write(".clangd", self.expect(self.belay("cc", "--clangd", "-DCOUNT=1"), 0).stdout)
        self.write(NAME, "#include <algorithm>\n" + SOURCE + "void Wrong() { Halve<8><<<1>>>(nullptr, 1); }\n")
        result = self.execute("clangd", f"--check={NAME}", "--check-lines=1")
        errors = [line for line in result.stderr.splitlines() if line.startswith("E[")]
        self.assertEqual(len(errors), 1, result.stderr)
        self.assertIn("Line 19: no matching function for call to 'Halve'", errors[0])

    def test_sarif(self):
        result = self.belay("run", "-g", "-O0", "-DCOUNT=1", "--sarif", "out.sarif", NAME)
        self.expect(result, 66)
        log = json.loads((self.folder / "out.sarif").read_text())
        [run] = log["runs"]
        [race] = run["results"]
        self.assertEqual((log["version"], race["ruleId"], race["level"]), ("2.1.0", "race", "error"))
        self.assertIn({"id": "race"}, run["tool"]["driver"]["rules"])
        self.assertIn("order them with SetFlag", race["message"]["text"])
        self.assertEqual(run["originalUriBaseIds"]["SRCROOT"]["uri"], self.folder.resolve().as_uri() + "/")
        file = {"uri": "a%20%E6%A0%B8%23.asc", "uriBaseId": "SRCROOT"}
        self.assertEqual(
            [place["physicalLocation"] for place in race["locations"] + race["relatedLocations"]],
            [{"artifactLocation": file, "region": {"startLine": line}} for line in (11, 10)],
        )


unittest.main()
