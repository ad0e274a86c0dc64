"""Sixteen runs at once on one cache, some of them killed midway."""

import os
import random
import signal
import subprocess
import time
import unittest

import harness

SOURCE = """extern "C" int printf(const char*, ...);
__global__ __vector__ void Store(__gm__ int* out) { *out = 1000 + VALUE; }
int main() {
  int value = 0;
  Store(&value);
  printf("%d", value);
}
"""
RUNS, VARIANTS = 16, 3


class SharedCache(harness.Case):
    def start(self, number, limit):
        return subprocess.Popen(
            [harness.BELAY, "run", "-O0", f"-DVALUE={number % VARIANTS}", "store.asc"],
            cwd=self.folder,
            env=os.environ | {"BELAY_CACHE_DIR": str(self.folder / "cache"), "BELAY_CACHE_MB": limit},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def finish(self, number, run):
        self.assertEqual((run.communicate(timeout=250)[0], run.returncode), (str(1000 + number % VARIANTS), 0))

    def crowd(self, limit, seed):
        """Kills a run, with its compiler or without, each time that a file appears in the cache."""
        self.write("store.asc", SOURCE)
        chance = random.Random(seed)
        runs = {number: self.start(number, limit) for number in range(RUNS)}
        seen, killed = set(), 0
        while killed < RUNS // 2 and any(run.poll() is None for run in runs.values()):
            files = {name + file for name, _, files in os.walk(self.folder / "cache") for file in files}
            # The run that has a compiler going holds the locks that the others wait for.
            busy = [n for n, run in runs.items() if run.poll() is None and has_children(run.pid)]
            if files - seen and busy:
                victim = runs.pop(chance.choice(busy))
                chance.choice([os.kill, os.killpg])(victim.pid, signal.SIGKILL)
                victim.communicate()
                killed += 1
                time.sleep(chance.uniform(0, 0.2))
            seen |= files
            time.sleep(0.005)
        self.assertGreater(killed, 0)
        for number, run in runs.items():
            self.finish(number, run)
        for number in range(VARIANTS):
            self.finish(number, self.start(number, "1024"))

    def test_survivors_are_right_and_the_cache_stays_usable(self):
        self.crowd("1024", seed=1)

    def test_while_every_run_evicts_all_that_it_can(self):
        for seed in range(int(os.environ.get("BELAY_TEST_ROUNDS", 1))):
            self.setUp()
            self.crowd("0", seed)


def has_children(pid):
    return subprocess.run(["pgrep", "-P", str(pid)], stdout=subprocess.DEVNULL).returncode == 0


unittest.main()
