"use strict";

const PIPES = ["S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX"];
const PIPE_ORDER = [0, 4, 3, 2, 1, 6, 5];
const COLOURS = { S: "#7a8594", V: "#2e9e6b", M: "#d2572f", MTE1: "#c9961a", MTE2: "#3579d1", MTE3: "#8a5bc7", FIX: "#c2478f" };

function formatTime(us) {
  const [value, unit] = us >= 1e4 ? [us / 1000, "ms"] : us < 1 ? [us * 1000, "ns"] : [us, "µs"];
  return `${value.toFixed(value < 10 ? 2 : value < 100 ? 1 : 0)} ${unit}`;
}

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

// The first index up to `count` at which a test that stays true holds.
function firstWhere(count, holds) {
  let low = 0;
  while (low < count) {
    const middle = (low + count) >>> 1;
    if (holds(middle)) count = middle;
    else low = middle + 1;
  }
  return low;
}

// The spans of one launch, as they lie in timeline.h. Those of a lane come in order and do not overlap.
class Spans {
  constructor(base64, launch) {
    const bytes = bytesOf(base64);
    this.doubles = new Float64Array(bytes.buffer);
    this.floats = new Float32Array(bytes.buffer);
    this.shorts = new Uint16Array(bytes.buffer);
    this.megahertz = launch.megahertz;

    const indices = launch.cores.flatMap(() => PIPES.map(() => []));
    for (let i = 0; i < bytes.length / 24; i++) indices[this.shorts[12 * i + 6]].push(i);
    this.lanes = [];
    launch.cores.forEach((core, number) => {
      let first = true;
      for (const pipe of PIPE_ORDER) {
        const id = number * PIPES.length + pipe;
        const lane = { id, pipe: PIPES[pipe], core, first, indices: indices[id], bins: launch.bins[id] ?? [] };
        if (lane.indices.length === 0 && lane.bins.length === 0) continue;
        // Running sums give the busy time of any pixel without visiting its spans.
        lane.before = new Float64Array(lane.indices.length + 1);
        lane.indices.forEach((i, n) => (lane.before[n + 1] = lane.before[n] + (this.waitsFor(i) < 0 ? this.length(i) : 0)));
        this.lanes.push(lane);
        first = false;
      }
    });
  }

  start(i) { return this.doubles[3 * i] / this.megahertz; }
  length(i) { return this.floats[6 * i + 2] / this.megahertz; }
  end(i) { return this.start(i) + this.length(i); }
  site(i) { return this.shorts[12 * i + 7]; }
  waitsFor(i) { return this.shorts[12 * i + 8] === 0xffff ? -1 : this.shorts[12 * i + 8]; }
  flight(i) { return this.floats[6 * i + 5] / this.megahertz; }

  // The position in the lane of the first span that ends after the time.
  after(lane, time) { return firstWhere(lane.indices.length, (n) => this.end(lane.indices[n]) > time); }

  busyBefore(lane, time) {
    const n = this.after(lane, time);
    const i = lane.indices[n];
    return lane.before[n] + (i !== undefined && this.waitsFor(i) < 0 ? Math.max(0, time - this.start(i)) : 0);
  }
}

// Draws only the rows and the stretch of time in view, so its cost does not grow with the launch.
class Timeline {
  static LEFT = 136;
  static TOP = 20;
  static ROW = 17;

  constructor(box, onHover, onChoose) {
    this.box = box;
    [this.canvas, this.spacer] = box.children;
    const canvas = this.canvas;
    box.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(box);
    canvas.addEventListener("wheel", (event) => {
      if (event.offsetX < Timeline.LEFT) return;
      event.preventDefault();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX);
      else this.zoom(Math.exp(event.deltaY / 300), this.timeAt(event.offsetX));
    }, { passive: false });
    canvas.addEventListener("pointerdown", (event) => {
      this.dragged = 0;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (event.buttons !== 1) return onHover(this.find(event), event);
      this.dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
      box.scrollTop -= event.movementY;
      this.pan(-event.movementX);
    });
    canvas.addEventListener("pointerleave", (event) => onHover(null, event));
    canvas.addEventListener("click", (event) => this.dragged < 4 && onChoose(this.find(event)));
    canvas.addEventListener("dblclick", () => this.view(0, this.launch.total_us));
    box.addEventListener("keydown", (event) => {
      const middle = (this.from + this.to) / 2;
      const actions = { w: () => this.zoom(0.7, middle), s: () => this.zoom(1.4, middle), a: () => this.pan(-80), d: () => this.pan(80) };
      actions[event.key]?.();
    });
  }

  show(launch, spans) {
    Object.assign(this, { launch, spans, rows: new Map(spans.lanes.map((lane, row) => [lane.id, row])) });
    this.view(0, launch.total_us);
  }

  get scale() { return (this.width - Timeline.LEFT) / (this.to - this.from); }
  timeAt(x) { return this.from + (x - Timeline.LEFT) / this.scale; }
  x(time) { return Timeline.LEFT + (time - this.from) * this.scale; }
  y(row) { return Timeline.TOP + row * Timeline.ROW - this.scrolled; }

  view(from, width) {
    width = Math.min(width, this.launch.total_us);
    this.from = Math.max(0, Math.min(from, this.launch.total_us - width));
    this.to = this.from + width;
    this.draw();
  }
  pan(pixels) { this.view(this.from + pixels / this.scale, this.to - this.from); }
  zoom(factor, at) {
    factor = Math.max(factor, 0.01 / (this.to - this.from));
    this.view(at - (at - this.from) * factor, (this.to - this.from) * factor);
  }

  find(event) {
    const lane = this.spans?.lanes[Math.floor((event.offsetY - this.y(0)) / Timeline.ROW)];
    if (!lane || event.offsetX < Timeline.LEFT || event.offsetY < Timeline.TOP) return null;
    const index = lane.indices[this.spans.after(lane, this.timeAt(event.offsetX))];
    return index !== undefined && this.x(this.spans.start(index)) <= event.offsetX + 2 ? { lane, index } : null;
  }

  draw() {
    if (!this.spans) return;
    const { clientWidth: width, clientHeight: height } = this.box;
    const { LEFT, TOP, ROW } = Timeline;
    Object.assign(this, { width, scrolled: this.box.scrollTop });
    this.spacer.style.height = `${Math.max(0, TOP + this.spans.lanes.length * ROW - height)}px`;
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";

    const first = Math.floor(this.box.scrollTop / ROW);
    const visible = this.spans.lanes.slice(first, first + Math.ceil(height / ROW) + 1);
    const waits = visible.flatMap((lane, n) => this.drawLane(pen, lane, this.y(first + n), width));
    if (waits.length <= width / 4) waits.forEach((wait) => this.drawArrow(pen, wait));

    pen.clearRect(0, 0, LEFT, height);
    visible.forEach((lane, n) => {
      const y = this.y(first + n);
      pen.fillStyle = "#d9dde3";
      if (lane.first) pen.fillRect(0, y, width, 1);
      pen.fillStyle = "#1c2430";
      if (lane.first) pen.fillText(lane.core, 0, y + ROW / 2 + 1);
      pen.fillStyle = COLOURS[lane.pipe];
      pen.fillText(lane.pipe, LEFT - 38, y + ROW / 2 + 1);
    });
    this.drawAxis(pen, width);
  }

  // Returns the waits that are wide enough for an arrow.
  drawLane(pen, lane, y, width) {
    const { spans, launch } = this;
    const height = Timeline.ROW - 3;
    const fill = (x, length, share) => pen.fillRect(x, y + 2 + height * (1 - share), length, height * share);
    // Neighbours of one height are one rectangle.
    const columns = (shares, edge) => {
      const heights = shares.map((share) => Math.ceil(share * height - 0.01));
      for (let n = 1, first = 0; n <= heights.length; n++) {
        if (heights[n] === heights[first]) continue;
        fill(edge(first), edge(n) - edge(first), heights[first] / height);
        first = n;
      }
    };
    pen.fillStyle = COLOURS[lane.pipe];
    pen.globalAlpha = 0.6;
    const bin = launch.bin_cycles / launch.megahertz;
    columns(lane.bins.map((percent) => percent / 100), (n) => this.x(n * bin));
    pen.globalAlpha = 1;

    const begin = spans.after(lane, this.from);
    const end = Math.min(spans.after(lane, this.to) + 1, lane.indices.length);
    if (end - begin > width / 2) {
      const edge = (n) => Timeline.LEFT + n;
      const sums = Array.from({ length: width - Timeline.LEFT + 1 }, (_, n) => spans.busyBefore(lane, this.timeAt(edge(n))));
      columns(sums.slice(1).map((sum, n) => (sum - sums[n]) * this.scale), edge);
      return [];
    }
    const waits = [];
    for (const index of lane.indices.slice(begin, end)) {
      const x = Math.max(this.x(spans.start(index)), Timeline.LEFT);
      const length = Math.min(this.x(spans.end(index)), width) - x;
      const waiting = spans.waitsFor(index) >= 0;
      if (length <= 0) continue;
      pen.fillStyle = waiting ? "#e6e8ec" : COLOURS[lane.pipe];
      fill(x, length > 3 ? length - 1 : length, 1);
      if (waiting && length > 3) waits.push({ index, y });
      const call = launch.sites[spans.site(index)].call;
      pen.fillStyle = waiting ? "#66707e" : "#fff";
      if (length > 24 && pen.measureText(call).width < length - 6) pen.fillText(call, x + 3, y + height / 2 + 3);
    }
    return waits;
  }

  // From the set to the end of the wait.
  drawArrow(pen, { index, y }) {
    const row = this.rows.get(this.spans.waitsFor(index));
    if (row === undefined) return;
    const [fromX, fromY] = [this.x(this.spans.end(index) - this.spans.flight(index)), this.y(row) + Timeline.ROW / 2];
    const [toX, toY] = [this.x(this.spans.end(index)), y + Timeline.ROW / 2];
    const angle = Math.atan2(toY - fromY, toX - fromX);
    pen.strokeStyle = pen.fillStyle = "#1c2430";
    pen.lineWidth = 0.8;
    pen.stroke(new Path2D(`M${fromX} ${fromY}L${toX} ${toY}`));
    const barb = (turn) => `L${toX - 6 * Math.cos(angle + turn)} ${toY - 6 * Math.sin(angle + turn)}`;
    pen.fill(new Path2D(`M${toX} ${toY}${barb(0.45)}${barb(-0.45)}`));
  }

  drawAxis(pen, width) {
    pen.clearRect(0, 0, width, Timeline.TOP);
    const least = 90 / this.scale;
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].map((factor) => factor * decade).find((size) => size >= least);
    const digits = Math.max(0, -Math.floor(Math.log10(step)));
    pen.fillStyle = "#66707e";
    for (let n = Math.ceil(this.from / step); n * step < this.to; n++) {
      pen.fillRect(this.x(n * step), 4, 1, Timeline.TOP - 4);
      pen.fillText(`${(n * step).toFixed(digits)} µs`, this.x(n * step) + 4, 10);
    }
  }
}
