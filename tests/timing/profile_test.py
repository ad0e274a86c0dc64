"""`belay profile` on kernels whose costs the vendor's manual gives, or that differ in one thing."""

import collections
import json
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import harness

HERE = Path(__file__).resolve().parent
EXAMPLES = harness.ROOT / "examples"
MEGAHERTZ = 1800
LINES = {
    match[1]: number
    for number, text in enumerate((HERE / "kernels.asc").read_text().splitlines(), 1)
    if (match := re.search(r"// @(\w+)", text))
}


def profile(source: Path, *options: str) -> tuple[dict[str, Any], list[Any], str]:
    """Each kernel's last launch, the trace's events, and the terminal's text."""
    with tempfile.TemporaryDirectory() as folder:
        command = [harness.BELAY, "profile", "-O0", "-o", folder, *options, str(source)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert result.returncode == 0, result.stderr
        launches = json.loads(Path(folder, "summary.json").read_text())["launches"]
        events = json.loads(Path(folder, "trace.json").read_text())["traceEvents"]
    return {launch["kernel"]: launch for launch in launches}, events, result.stderr


class Model(unittest.TestCase):
    launches: dict[str, Any]
    events: list[Any]
    text: str

    @classmethod
    def setUpClass(cls) -> None:
        cls.launches, cls.events, cls.text = profile(HERE / "kernels.asc", "--threads", "2")

    def total(self, kernel: str) -> float:
        return float(self.launches[kernel]["total_us"])

    def cycles(self, kernel: str, mark: str) -> float:
        return MEGAHERTZ * float(
            sum(one["busy_us"] for one in self.launches[kernel]["lines"] if one["line"] == LINES[mark])
        )

    def advice(self, kernel: str) -> set[tuple[str, int]]:
        return {(one["kind"], one["line"]) for one in self.launches[kernel]["advice"]}

    def test_instructions_run_at_the_manuals_rates(self) -> None:
        rates = {"add": 1, "same_banks": 2, "exp": 2, "masked": 1, "stride": 8, "reduce": 7, "sort": 16}
        for mark, per_repeat in rates.items():
            with self.subTest(mark):
                self.assertAlmostEqual(self.cycles("Rates", mark) - 64 * per_repeat, 16, delta=16)
        self.assertAlmostEqual(self.cycles("Product", "mmad") - 128 * 256 * 128 / 16**3, 40, delta=40)
        self.assertAlmostEqual(self.cycles("Scalars", "scalar") / 4096, 2 * 34 / 3, delta=3)

    def test_two_buffers_overlap_and_a_barrier_undoes_that(self) -> None:
        busy = [self.launches["TwoBuffers"]["pipes"][f"vector.{pipe}"]["busy_us"] for pipe in ("MTE2", "V", "MTE3")]
        self.assertLess(self.total("TwoBuffers"), 1.1 * max(busy) + 1)
        self.assertGreater(self.total("OneBuffer"), 1.4 * self.total("TwoBuffers"))
        self.assertGreater(self.total("Barriers"), 0.95 * sum(busy))
        self.assertEqual(
            [self.launches[kernel]["bound"] for kernel in ("TwoBuffers", "Barriers")], ["vector.MTE2", "waits"]
        )

    def test_cores_share_hbm(self) -> None:
        gm = self.launches["AllCores"]["gm"]
        self.assertEqual((gm["read_bytes"], gm["l2_hit_bytes"]), (48 * 32 * 4096 * 4, 0))
        self.assertEqual(self.launches["AllCores"]["bound"], "HBM")
        for kernel in ("AllCores", "Waves"):
            self.assertAlmostEqual(gm["read_bytes"] / self.total(kernel) / 1e6, 1.4, delta=0.3)

    def test_l2_serves_rereads_unless_it_is_bypassed(self) -> None:
        cached, uncached = (self.launches[kernel]["gm"] for kernel in ("Cached", "Uncached"))
        self.assertEqual((cached["l2_hit_bytes"] / cached["read_bytes"], uncached["l2_hit_bytes"]), (0.75, 0))
        self.assertGreater(self.total("Uncached"), 1.5 * self.total("Cached"))

    def test_small_and_misaligned_copies_are_slow(self) -> None:
        self.assertGreater(self.total("Small"), 4 * self.total("Large"))
        wasted = re.search(r"wastes ([\d.]+) us", self.launches["Small"]["advice"][0]["message"])
        assert wasted
        self.assertAlmostEqual(float(wasted[1]) / (self.total("Small") - self.total("Large")), 1, delta=0.15)
        self.assertGreater(self.total("Misaligned"), 1.2 * self.total("Aligned"))

    def test_a_core_waits_for_another(self) -> None:
        for kernel in ("Meets", "Polls"):
            work = 2 * self.cycles(kernel, "spend") / MEGAHERTZ
            self.assertAlmostEqual(self.total(kernel), work + 1.5, delta=1.5, msg=kernel)

    def test_times_depend_on_neither_threads_nor_checks(self) -> None:
        for options in (["--threads", "1"], ["--no-check"]):
            for kernel, launch in profile(HERE / "kernels.asc", *options)[0].items():
                self.assertAlmostEqual(launch["total_us"] / self.total(kernel), 1, delta=0.002, msg=(kernel, options))

    def test_advice_comes_where_it_applies_and_only_there(self) -> None:
        queues = {("double-buffer", LINES["queue"]), ("double-buffer", LINES["queue"] + 1)}
        self.assertIn(("double-buffer", LINES["queue"]), self.advice("OneBuffer"))
        self.assertLessEqual(self.advice("OneBuffer"), queues)
        self.assertEqual(self.advice("Barriers"), {("idle-sync", LINES["barrier"])})
        self.assertEqual(self.advice("Flags"), {("idle-sync", LINES["flags"])})
        self.assertEqual(self.advice("Rates"), {("bank-conflict", LINES["stride"])})
        self.assertEqual(self.advice("SameBanks"), {("bank-conflict", LINES["banks"])})
        self.assertEqual(self.advice("Small"), {("small-copy", LINES["read"])})
        self.assertEqual(self.advice("Misaligned"), {("misaligned-copy", LINES["read"])})
        for kernel in ("TwoBuffers", "OtherBanks", "Large", "Aligned", "AllCores", "Product", "Meets"):
            self.assertEqual(self.advice(kernel), set(), kernel)

    def test_fused_calls_and_other_chips_are_coarse(self) -> None:
        self.assertEqual([kernel for kernel, launch in self.launches.items() if launch["coarse"]], ["Fused"])
        marks = {line["line"]: line["coarse"] for line in self.launches["Fused"]["lines"]}
        self.assertEqual((marks[LINES["plain"]], marks[LINES["fused"]]), (False, True))
        self.assertGreater(self.cycles("Fused", "fused"), 4 * self.cycles("Fused", "plain"))
        launches, _, text = profile(EXAMPLES / "partial_max.cce", "--soc", "Ascend950")
        self.assertTrue(all(launch["coarse"] for launch in launches.values()))
        self.assertIn("Ascend950 is not calibrated", text)

    def test_the_terminal_names_times_pipes_and_lines(self) -> None:
        block = self.text.split("belay: OneBuffer")[1].split("belay: ")[0]
        self.assertRegex(block, rf"about {self.total('OneBuffer'):.1f} us\n  bound by ")
        self.assertRegex(block, rf"vector MTE2 +\d+% #+\.+(.|\n)*busy .* MTE2 .*kernels.asc:{LINES['load']}: DataCopy")
        self.assertRegex(block, r"stalled .*\n(.|\n)*advice: .* \[double-buffer\]")

    def test_a_helpers_line_is_told_apart_by_its_callers(self) -> None:
        callers = [line["caller"]["line"] for line in self.launches["Flags"]["lines"] if line["call"] == "WaitFlag"]
        self.assertEqual(sorted(callers), [LINES["flags"] - 3, LINES["flags"] - 1, LINES["flags"]])

    def test_the_trace_is_well_formed(self) -> None:
        ends: dict[int, int] = collections.defaultdict(int)
        arrows: dict[int, list[str]] = collections.defaultdict(list)
        for event in self.events:
            if event["ph"] == "X":
                self.assertGreaterEqual(round(1000 * event["ts"]), ends[event["tid"]])
                ends[event["tid"]] = round(1000 * (event["ts"] + event["dur"]))
            elif event["ph"] != "M":
                arrows[event["id"]].append(event["ph"])
        self.assertEqual(max(ends.values()), ends[0])
        self.assertAlmostEqual(ends[0] / 1000, sum(map(self.total, self.launches)), delta=0.05)
        self.assertEqual({tuple(phases) for phases in arrows.values()}, {("s", "f")})
        named = {event["tid"] for event in self.events if event["name"] == "thread_name"}
        self.assertLessEqual(set(ends) - {0}, named)


class MatmulObject(unittest.TestCase):
    def test_follows_its_tiling_and_shares_the_cube(self) -> None:
        launches = profile(HERE / "matmul.asc")[0]
        single, double, resident, two = (launches[name] for name in ("Single", "Double", "Resident", "TwoClients"))
        ideal = 512**3 / 16**3 / MEGAHERTZ
        self.assertAlmostEqual(resident["pipes"]["cube.M"]["busy_us"] / ideal, 1.05, delta=0.05)
        self.assertGreater(single["total_us"], 1.8 * double["total_us"])
        # Four tiles down by two across: each rereads its panels of A and B, unless B's stays in L1.
        matrix = 512 * 512 * 2
        self.assertEqual([launch["gm"]["read_bytes"] for launch in (double, resident)], [6 * matrix, 3 * matrix])
        self.assertGreater(two["total_us"], 2 * ideal)
        self.assertTrue(two["coarse"])


class Command(harness.Case):
    def test_keeps_the_programs_output_and_status(self) -> None:
        result = self.expect(
            self.belay("profile", "-O0", "-o", "a b/剖析", EXAMPLES / "broken/missing_flag.asc"), 66, "[race]"
        )
        self.assertNotIn("belay", result.stdout)
        self.assertEqual(
            {path.name for path in (self.folder / "a b/剖析").iterdir()}, {"report.html", "summary.json", "trace.json"}
        )

    def test_says_when_there_is_nothing_to_estimate(self) -> None:
        stuck = "__global__ __vector__ void K() { WaitFlag<HardEvent::V_S>(0); }"
        main = "int main(int n, char**) { if (n > 1) K(); }"
        self.write("k.asc", f'#include "kernel_operator.h"\nusing namespace AscendC;\n{stuck}\n{main}')
        self.expect(self.belay("profile", "-o", "out", "k.asc"), 0, "no kernel was launched")
        self.expect(self.belay("profile", "-o", "out", "k.asc", "--", "go"), 66, "K has no estimate")
        self.assertEqual(json.loads((self.folder / "out/summary.json").read_text())["launches"], [])
        self.expect(self.belay("profile", "-o", "k.asc/out", "k.asc"), 64, "k.asc/out")


unittest.main()
