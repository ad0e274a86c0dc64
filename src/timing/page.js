// Names and source text reach the page only as text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const percent = (share) => `${(100 * share).toFixed(0)}%`;
const where = (place) => (place?.file ? `${place.file}:${place.line}` : "");
let launch = data.launches[0];

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function link(place) {
  return place?.file ? make("a", { title: place.file, onclick: () => jumpTo(place) }, `${where(place).split("/").pop()}: `) : "";
}

function showTip(text, event) {
  const tip = byId("tip");
  tip.hidden = !text;
  tip.textContent = text;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight)}px`;
}

function describeSite(site) {
  return `${site.call}${site.coarse ? " (coarse)" : ""}\n${site.chain.map(where).join("\ncalled from ")}`;
}

function describeSpan({ lane, index }) {
  const spans = timeline.spans;
  const other = spans.waitsFor(index);
  const core = launch.cores[Math.floor(other / PIPES.length)];
  const state = other < 0 ? "busy" : `waits for ${PIPES[other % PIPES.length]}${core === lane.core ? "" : ` of ${core}`}`;
  return `${describeSite(launch.sites[spans.site(index)])}
    ${lane.pipe} of ${lane.core} ${state}: ${formatTime(spans.length(index))} from ${formatTime(spans.start(index))}`;
}

const timeline = new Timeline(
  byId("timeline"),
  (found, event) => showTip(found ? describeSpan(found) : "", event),
  (found) => found && jumpTo(launch.sites[timeline.spans.site(found.index)].chain[0]),
);

// A line that is not UTF-8 is taken for GBK.
function linesOf(file) {
  const base64 = data.sources.find((source) => source.file === file)?.text;
  if (typeof base64 !== "string") return ["(The file could not be read.)"];
  const [utf8, gbk] = ["utf-8", "gbk"].map((name) => new TextDecoder(name).decode(bytesOf(base64)).split(/\r\n|\r|\n/));
  return utf8.map((line, index) => (line.includes("\uFFFD") ? gbk[index] : line));
}

function showSource(file) {
  byId("file").value = file;
  const notes = [...(launch?.advice ?? []), ...data.findings].filter((note) => note.file === file);
  const costs = new Map();
  for (const line of launch?.lines ?? []) {
    for (const place of [line, line.caller]) {
      if (place?.file === file) costs.set(place.line, [...(costs.get(place.line) ?? []), line]);
    }
  }
  const rows = document.createDocumentFragment();
  linesOf(file).forEach((code, index) => {
    const own = costs.get(index + 1) ?? [];
    // Pipes overlap, so a line that uses several shows the one that it uses most.
    const cell = (key, colour) => {
      const byPipe = {};
      for (const line of own) byPipe[line.pipe] = (byPipe[line.pipe] ?? 0) + line[key];
      const time = Math.max(0, ...Object.values(byPipe));
      if (time === 0) return make("span", {});
      const title = Object.entries(byPipe).map(([pipe, us]) => `${pipe}: ${formatTime(us)}`).join("\n");
      return make("span", { title, style: `background: rgba(${colour}, ${0.1 + (0.5 * time) / launch.total_us})` }, formatTime(time));
    };
    const marks = notes.filter((note) => note.line === index + 1).map((note) => note.kind);
    if (own.some((line) => line.coarse)) marks.push("coarse");
    rows.append(make("div", {}, cell("busy_us", "53, 121, 209"), cell("stalled_us", "210, 87, 47"),
      make("span", { className: "number" }, index + 1), make("code", {}, code), make("em", {}, marks.join(", "))));
  });
  byId("source").replaceChildren(rows);
}

function jumpTo(place, reveal = true) {
  if (!place?.file) return;
  const source = byId("source");
  if (byId("file").value !== place.file) showSource(place.file);
  source.querySelector(".chosen")?.classList.remove("chosen");
  const row = source.children[place.line - 1];
  row?.classList.add("chosen");
  source.scrollTop = row?.offsetTop - source.clientHeight / 3;
  if (reveal) source.scrollIntoView({ block: "nearest" });
}

function bar(name, share, note, colour) {
  const filled = make("div", { style: `width: ${100 * Math.min(share, 1)}%; background: ${colour}` });
  return [make("span", {}, name), make("div", { className: "track" }, filled), make("span", {}, `${percent(share)}, ${note}`)];
}

function showPipes() {
  const used = Object.entries(launch.pipes).filter(([, use]) => use.busy_us > 0);
  byId("pipes").replaceChildren(
    ...used.flatMap(([key, use]) => bar(key.replace(".", " "), use.utilization, formatTime(use.busy_us), COLOURS[key.split(".")[1]])),
    ...bar("HBM", launch.gm.hbm_utilization, `${(launch.gm.hbm_bytes / launch.total_us / 1000).toFixed(0)} GB/s`, "#1c2430"),
  );
}

function showBuffers() {
  const palette = Object.values(COLOURS).slice(1);
  const spaces = [...new Set(launch.buffers.map((buffer) => buffer.space))].sort();
  const writers = [...new Set(launch.buffers.filter((buffer) => buffer.count === 0).map((buffer) => buffer.site))];
  const colourOf = (site) => palette[writers.indexOf(site) % palette.length];
  const legend = new Map(launch.buffers.map((buffer) => [`${buffer.site} ${buffer.space}`, buffer]));
  byId("legend").replaceChildren(...[...legend.values()].map(({ site, space, bytes, count }) => make("li", {},
    make("span", { style: count > 0 ? "" : `color: ${colourOf(site)}` }, count > 0 ? "□ " : "■ "), link(launch.sites[site].chain[0]),
    `${launch.sites[site].call}, ${count > 0 ? `${count} × ` : ""}${bytes} bytes of ${space}`)));
  byId("buffers").replaceChildren(...spaces.flatMap((space) => {
    const own = launch.buffers.filter((buffer) => buffer.space === space).sort((a, b) => b.count - a.count || b.bytes - a.bytes);
    const { capacity } = own[0];
    const boxes = own.flatMap((buffer) => Array.from({ length: Math.max(buffer.count, 1) }, (_, n) => {
      const site = launch.sites[buffer.site];
      const begin = buffer.begin + n * buffer.bytes;
      const colour = buffer.count > 0 ? "none" : colourOf(buffer.site);
      return make("div", {
        className: buffer.count > 0 ? "reserved" : "written",
        style: `left: ${(100 * begin) / capacity}%; width: ${(100 * buffer.bytes) / capacity}%; background: ${colour}`,
        onpointermove: (event) => showTip(`${describeSite(site)}\n${space} bytes ${begin}..${begin + buffer.bytes - 1}`, event),
        onpointerleave: (event) => showTip("", event),
        onclick: () => jumpTo(site.chain[0]),
      });
    }));
    const top = Math.max(...own.map((buffer) => buffer.begin + Math.max(buffer.count, 1) * buffer.bytes));
    return [make("span", {}, space), make("div", { className: "track", style: "overflow: hidden" }, ...boxes),
      make("span", {}, `up to ${Math.ceil(top / 1024)} of ${capacity / 1024} KiB`)];
  }));
}

// Operations per byte of GM traffic against operations per second, both in powers of ten.
function showRoofline() {
  const svg = byId("roofline");
  const add = (tag, attributes, text = "") => {
    const element = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
  };
  const within = (value, low, high) => Math.min(Math.max(Math.log10(value), low), high) - low;
  const x = (intensity) => 44 + 64 * within(intensity, -2, 4);
  const y = (perMicrosecond) => 196 - 31 * within(perMicrosecond / 1e6, -3, 3);
  svg.replaceChildren();
  for (let n = 0; n <= 6; n++) {
    add("path", { d: `M${44 + 64 * n} 10V196M44 ${196 - 31 * n}H428`, stroke: "#eceef1" });
    add("text", { x: 44 + 64 * n, y: 209, "text-anchor": "middle", fill: "#66707e" }, Number(`1e${n - 2}`));
    add("text", { x: 40, y: 199 - 31 * n, "text-anchor": "end", fill: "#66707e" }, Number(`1e${n - 3}`));
  }
  add("text", { x: 236, y: 225, "text-anchor": "middle" }, "10¹² operations a second, by operations for each byte of GM");
  const { roofs, operations, gm } = launch;
  for (const memory of ["HBM", "L2"]) {
    const d = `M${x(0.01)} ${y(roofs[memory] * 0.01)}L${x(roofs.cube / roofs[memory])} ${y(roofs.cube)}`;
    add("path", { d, stroke: "#66707e", "stroke-dasharray": memory === "L2" ? "3 3" : "none" });
    add("text", { x: x(memory === "L2" ? 0.012 : 0.03), y: y(roofs[memory] * 0.03) + (memory === "L2" ? -2 : 12) }, memory);
  }
  for (const [kind, colour] of [["cube", COLOURS.M], ["vector", COLOURS.V]]) {
    add("path", { d: `M${x(roofs[kind] / roofs.L2)} ${y(roofs[kind])}H428`, stroke: colour });
    add("text", { x: 426, y: y(roofs[kind]) - 3, "text-anchor": "end", fill: colour }, kind);
    if (operations[kind] === 0) continue;
    const point = { cx: x(operations[kind] / (gm.read_bytes + gm.written_bytes)), cy: y(operations[kind] / launch.total_us) };
    add("circle", { ...point, r: 4.5, fill: colour });
  }
}

function showLaunch(number) {
  launch = data.launches[number];
  byId("total").textContent = `about ${formatTime(launch.total_us)} on ${data.soc}`;
  byId("reason").textContent = `bound by ${launch.reason}`;
  byId("coarse").textContent = launch.coarse ? `Coarse: ${launch.coarse_because.join("; ")}.` : "";
  byId("timeline-note").textContent = "Scroll to zoom, drag to move, click for the source, double-click for all." +
    (launch.dropped > 0 ? ` The last ${launch.dropped.toLocaleString("en")} spans show only as how busy each pipe was.` : "");
  byId("advice").replaceChildren(...launch.advice.map((advice) => make("li", {}, link(advice), advice.message)));
  timeline.show(launch, new Spans(document.querySelectorAll(".spans")[number].textContent, launch));
  showPipes();
  showBuffers();
  showRoofline();
  const costliest = launch.lines.filter((line) => line.file).sort((a, b) => b.busy_us - a.busy_us)[0];
  showSource(costliest?.file ?? data.sources[0]?.file);
  jumpTo(costliest, false);
}

byId("file").append(...data.sources.map(({ file }) => make("option", { value: file }, file)));
byId("file").onchange = (event) => showSource(event.target.value);
byId("launch").append(...data.launches.map((one, n) =>
  make("option", {}, `${n + 1}. ${one.kernel}, ${one.blocks} block${one.blocks === 1 ? "" : "s"}, ${formatTime(one.total_us)}`)));
byId("launch").onchange = (event) => showLaunch(event.target.selectedIndex);
byId("findings").append(...data.findings.map((finding) => make("li", {}, link(finding),
  make("b", { className: finding.severity }, `${finding.severity}: `), `${finding.message} [${finding.kind}]`,
  ...finding.related.map((note) => make("li", {}, link(note), note.message)))));
if (launch) {
  showLaunch(0);
} else {
  byId("reason").textContent = "No launch ran to its end.";
  showSource(data.sources[0]?.file);
}
