"""report.html in headless Chromium, driven with the mouse."""

import json
import os
import subprocess
import time
import unittest
from pathlib import Path
from typing import Any

import harness

HOSTILE = "</script><img src=x onerror=\"document.title='broken'\"><!-- & \\u003c"
SOURCE = f"""#include "kernel_operator.h"
using namespace AscendC;
// {HOSTILE}
__global__ __vector__ void Kernel(GM_ADDR address, int turns) {{
  GlobalTensor<float> gm;
  gm.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(address));
  LocalTensor<float> x(TPosition::VECCALC, 0, 64);
  for (int i = 0; i < turns; ++i) {{
    DataCopy(x, gm[i % 4096 * 64], 64);
    SetFlag<HardEvent::MTE2_V>(0);
    WaitFlag<HardEvent::MTE2_V>(0);
    Exp(x, x, 64);
    PipeBarrier<PIPE_ALL>();
  }}
  SetFlag<HardEvent::V_MTE3>(1);
}}
int main(int, char** arguments) {{
  static float values[4096 * 64];
  const int first = __builtin_strlen(arguments[1]) == 1 ? 4 : 500000;
  for (int turns : {{first, 2}}) Kernel(reinterpret_cast<uint8_t*>(values), turns);
}}
"""
NAME = "<b>算子 &.asc"
EXP_LINE = 12


class Browser:
    """One tab, through the DevTools protocol on the pipes that Chromium expects at descriptors 3 and 4."""

    def __init__(self, folder: Path) -> None:
        flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --remote-debugging-pipe"
        self.process = subprocess.Popen(
            ["sh", "-c", f'exec chromium {flags} --user-data-dir="$0" 3<&0 4>&1 >/dev/null 2>&1', folder / "browser"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.unread = b""
        self.session: dict[str, str] = {}
        self.events: list[Any] = []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = {"sessionId": self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]}
        for domain in ("Page", "Runtime", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=1200, height=900, deviceScaleFactor=1, mobile=False)

    def close(self) -> None:
        self.session = {}
        self.call("Browser.close")
        self.process.communicate(timeout=60)

    def read(self) -> Any:
        assert self.process.stdout
        while b"\0" not in self.unread:
            more = os.read(self.process.stdout.fileno(), 1 << 16)
            assert more, "Chromium has ended"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method: str, **params: Any) -> Any:
        assert self.process.stdin
        self.process.stdin.write(
            json.dumps({"id": 1, "method": method, "params": params} | self.session).encode() + b"\0"
        )
        self.process.stdin.flush()
        while "id" not in (message := self.read()):
            self.events.append(message)
        return message["result"]

    def value(self, expression: str) -> Any:
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)[
            "result"
        ].get("value")

    def open(self, page: Path) -> None:
        self.call("Page.navigate", url=page.as_uri())
        while self.value("location.protocol + document.readyState") != "file:complete":
            time.sleep(0.05)

    def mouse(self, kind: str, x: float, y: float, **more: Any) -> None:
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)
        self.value("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def click(self, x: float, y: float, count: int = 1) -> None:
        for kind in ("mousePressed", "mouseReleased"):
            self.mouse(kind, x, y, button="left", clickCount=count)


class Page(harness.Case):
    def show(self, argument: str) -> Browser:
        self.write(NAME, b"\xef\xbb\xbf" + SOURCE.replace("\n", "\r\n").encode() + "// 中文\r\n".encode("gbk"))
        self.expect(self.belay("profile", "-o", "out", NAME, "--", argument), 0, "[flag]")
        browser = Browser(self.folder)
        self.addCleanup(browser.close)
        browser.open(self.folder / "out/report.html")
        return browser

    def assert_offline_and_sound(self, browser: Browser) -> None:
        self.assertEqual([event for event in browser.events if event["method"] == "Runtime.exceptionThrown"], [])
        asked = [
            one["params"]["request"]["url"] for one in browser.events if one["method"] == "Network.requestWillBeSent"
        ]
        self.assertEqual(asked, [(self.folder / "out/report.html").as_uri()])

    def find_exp(self, browser: Browser) -> tuple[float, float]:
        """The middle of the first instruction of pipe V in the right half of the view."""
        x, y = browser.value("""{
          const { spans, canvas } = timeline, box = canvas.getBoundingClientRect();
          const row = spans.lanes.findIndex((lane) => lane.pipe === "V"), lane = spans.lanes[row];
          const later = lane.indices.slice(spans.after(lane, (timeline.from + timeline.to) / 2));
          const i = later.find((i) => spans.waitsFor(i) < 0);
          [box.left + timeline.x(spans.start(i) + spans.length(i) / 2), box.top + timeline.y(row + 0.5)];
        }""")
        return x, y

    def test_zooms_hovers_and_jumps_to_the_source(self) -> None:
        browser = self.show("1")
        whole = browser.value("timeline.to")
        x, y = self.find_exp(browser)
        picture = browser.value("timeline.canvas.toDataURL()")
        browser.mouse("mouseWheel", x, y, deltaX=0, deltaY=-400)
        self.assertLess(browser.value("timeline.to - timeline.from"), whole / 3)
        self.assertNotEqual(browser.value("timeline.canvas.toDataURL()"), picture)

        # The instruction is still under the pointer.
        browser.mouse("mouseMoved", x, y)
        self.assertRegex(
            browser.value("tip.hidden || tip.textContent"), rf"^Exp\n{NAME}:{EXP_LINE}\n(.|\n)*V of vector core 0 busy"
        )
        browser.click(x, y)
        self.assertRegex(
            browser.value("document.querySelector('.chosen').textContent"), rf"ns.*{EXP_LINE} +Exp\(x, x, 64\);"
        )
        browser.mouse("mouseMoved", x - 60, y)
        self.assertRegex(browser.value("tip.textContent"), r"^WaitFlag\n(.|\n)*waits for MTE2")
        browser.click(x, y, 2)
        self.assertEqual(browser.value("[timeline.from, timeline.to]"), [0, whole])

        self.assertEqual(browser.value("source.children[2].querySelector('code').textContent"), f"// {HOSTILE}")
        self.assertEqual(browser.value("[document.title, document.images.length]"), ["belay profile", 0])
        self.assertIn("// 中文", browser.value("source.textContent"))
        self.assertIn("leaves flag V_MTE3 id 1 raised", browser.value("findings.textContent"))
        self.assertIn("UB", browser.value("buffers.textContent"))
        self.assertEqual(browser.value("roofline.querySelectorAll('circle').length"), 1)
        browser.value("byId('launch').selectedIndex = 1; byId('launch').dispatchEvent(new Event('change'))")
        self.assertLess(browser.value("timeline.to"), whole)
        self.assert_offline_and_sound(browser)

    def test_draws_a_million_instructions_without_visiting_them(self) -> None:
        browser = self.show("many")
        self.assertEqual(
            browser.value("launch.lines.filter((line) => line.busy_us > 0).map((line) => line.count)"), [500000] * 2
        )
        self.assertIn("only as how busy", browser.value("byId('timeline-note').textContent"))
        visits = browser.value("""{
          let visits = 0;
          const start = Spans.prototype.start;
          Spans.prototype.start = function (i) { return visits++, start.call(this, i); };
          timeline.draw();
          visits;
        }""")
        self.assertLess(visits, 100000)
        browser.value("timeline.view(1000, 1)")
        browser.mouse("mouseMoved", *self.find_exp(browser))
        self.assertRegex(browser.value("tip.textContent"), "^Exp\n")
        self.assert_offline_and_sound(browser)


unittest.main()
