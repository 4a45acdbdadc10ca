// SPDX-License-Identifier: MIT
// Axes, rules, marks and zoom, around a drawing that the caller supplies.
import { element } from "page/dom.js";
import { Scale } from "page/scale.js";

/**
 * @typedef {import("page/scale.js").Axis} Axis
 * @typedef {{pen: CanvasRenderingContext2D, x: Scale, y: Scale}} Surface
 * @typedef {{axis: "x" | "y", value: number, label: string, alarm?: boolean}} Rule
 * @typedef {{x: number, y: number, label: string, kind?: () => string, onclick?: () => void}} Mark
 * @typedef {object} Plot
 * @property {Axis} x
 * @property {Axis} y
 * @property {(surface: Surface) => (left: number, top: number) => string | undefined} draw
 *   returns a function that describes what lies under the pointer
 * @property {Rule[]} [rules]
 * @property {Mark[]} [marks]
 */

const MARGIN = { left: 56, right: 8, top: 20, bottom: 38 };
const LINE_HEIGHT = 13;
const LEAST_DRAG = 6;
const PIXELS_FOR_A_TICK = { x: 64, y: 26 };

/** @param {string} name */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** @param {Surface} surface @param {number} width @param {number} height */
function drawAxes({ pen, x, y }, width, height) {
  const [across, down] = [width - MARGIN.right - x.start, y.start - MARGIN.top];
  const xTicks = x.ticks(Math.max(2, Math.floor(across / PIXELS_FOR_A_TICK.x)));
  const yTicks = y.ticks(Math.floor(down / PIXELS_FOR_A_TICK.y));
  pen.fillStyle = colour("line");
  for (const { pixel } of xTicks) pen.fillRect(Math.round(pixel), y.start, 1, 4);
  for (const { pixel } of yTicks) pen.fillRect(x.start, Math.round(pixel), across, 1);
  pen.fillRect(x.start, y.start, across, 1);

  pen.fillStyle = colour("faint");
  pen.textAlign = "left";
  pen.fillText(y.axis.title, 0, 10);
  pen.textAlign = "right";
  for (const { pixel, label } of yTicks) pen.fillText(label, x.start - 6, pixel + 4);
  pen.textAlign = "center";
  for (const { pixel, label } of xTicks) {
    pen.fillText(label, pixel, y.start + 17, across / xTicks.length - 4);
  }
  pen.fillText(x.axis.title, x.start + across / 2, height - 4);
}

/** @param {Surface} surface @param {Rule[]} rules @param {number} right */
function drawRules({ pen, x, y }, rules, right) {
  pen.setLineDash([4, 3]);
  pen.textAlign = "left";
  // From left to right, each starts lower, so that it passes below the labels before it.
  [...rules].sort((a, b) => a.value - b.value).forEach(({ axis, value, label, alarm }, index) => {
    const { width } = pen.measureText(label);
    const at = Math.round((axis === "x" ? x : y).pixel(value)) + 0.5;
    const top = axis === "x" ? MARGIN.top + index * LINE_HEIGHT : at + 3;
    const beside = at + width + 4 < right ? at + 4 : at - 4 - width;
    const left = axis === "x" ? beside : x.start + 4;
    pen.clearRect(left - 1, top, width + 2, LINE_HEIGHT - 1);
    pen.strokeStyle = pen.fillStyle = colour(alarm ? "alarm" : "text");
    pen.fillText(label, left, top + 9);
    pen.beginPath();
    pen.moveTo(axis === "x" ? at : x.start, axis === "x" ? top : at);
    pen.lineTo(axis === "x" ? at : right, axis === "x" ? y.start : at);
    pen.stroke();
  });
}

/** @param {Mark} mark @param {Scale} x @param {Scale} y */
function markButton(mark, x, y) {
  const button = element("button", {
    className: `mark ${mark.kind?.() ?? ""}`,
    title: mark.label,
    // The table beside the chart offers the same choices to the keyboard.
    tabIndex: -1,
    onclick: mark.onclick ?? null,
  });
  button.style.translate = `${x.pixel(mark.x)}px ${y.pixel(mark.y)}px`;
  return button;
}

class Chart {
  /** @param {Plot} plot */
  constructor(plot) {
    this.plot = plot;
    this.axis = plot.x;
    this.x = new Scale(plot.x, 0, 1);
    this.y = new Scale(plot.y, 1, 0);
    /** @type {ReturnType<Plot["draw"]>} */
    this.describe = () => undefined;
    /** @type {number | undefined} */
    this.dragStart = undefined;
    this.canvas = element("canvas", {
      tabIndex: 0,
      role: "img",
      ariaLabel: `${plot.y.title} by ${plot.x.title}. Plus and minus zoom, the arrows move.`,
      onpointerdown: (event) => this.press(event),
      onpointermove: (event) => this.move(event),
      onpointerup: (event) => this.release(event),
      onpointerleave: () => this.readout.replaceChildren(),
      onkeydown: (event) => this.key(event),
    });
    this.marks = element("div", { className: "marks" });
    this.band = element("div", { className: "band", hidden: true });
    this.readout = element("div", { className: "readout" });
    this.reset = element("button", { className: "reset", onclick: () => this.zoom() }, "Show all");
    const layers = [this.canvas, this.marks, this.band, this.readout, this.reset];
    this.node = element("div", { className: "chart" }, ...layers);
    this.node.addEventListener("repaint", () => this.paint());
    this.node.addEventListener("marks", () => this.placeMarks());
    new ResizeObserver(() => this.paint()).observe(this.node);
  }

  paint() {
    const { clientWidth: width, clientHeight: height } = this.node;
    const pen = this.canvas.getContext("2d");
    const right = width - MARGIN.right;
    if (!pen || right <= MARGIN.left) return;
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    this.x = new Scale(this.axis, MARGIN.left, right);
    this.y = new Scale(this.plot.y, height - MARGIN.bottom, MARGIN.top);
    const surface = { pen, x: this.x, y: this.y };
    drawAxes(surface, width, height);
    pen.beginPath();
    pen.rect(MARGIN.left, 0, right - MARGIN.left, surface.y.start);
    pen.clip();
    pen.fillStyle = colour("data");
    this.describe = this.plot.draw(surface);
    drawRules(surface, this.plot.rules ?? [], right);
    this.placeMarks();
    this.reset.hidden = this.axis === this.plot.x;
  }

  placeMarks() {
    const { x, y } = this;
    const inView = (this.plot.marks ?? []).filter((mark) => mark.x >= x.low && mark.x <= x.high);
    // The costliest comes last, and so lies on top.
    this.marks.replaceChildren(...inView.reverse().map((mark) => markButton(mark, x, y)));
  }

  /** With no argument, shows everything. @param {number[]} pixels the new left and right ends */
  zoom(...pixels) {
    const full = this.plot.x;
    const [low, high] = pixels.map((pixel) => this.x.value(pixel));
    const partial = low > full.low || high < full.high;
    if (high < full.low || low > full.high) return;
    this.axis = partial ? { ...full, low, high } : full;
    this.paint();
  }

  /** @param {PointerEvent} event */
  press(event) {
    this.dragStart = event.offsetX;
    this.canvas.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  move({ offsetX, offsetY }) {
    this.readout.textContent = this.describe(offsetX, offsetY) ?? "";
    if (this.dragStart === undefined) return;
    this.band.hidden = false;
    this.band.style.left = `${Math.min(this.dragStart, offsetX)}px`;
    this.band.style.width = `${Math.abs(this.dragStart - offsetX)}px`;
  }

  /** @param {PointerEvent} event */
  release({ offsetX }) {
    const start = this.dragStart ?? offsetX;
    this.dragStart = undefined;
    this.band.hidden = true;
    if (Math.abs(start - offsetX) < LEAST_DRAG) return;
    this.zoom(Math.min(start, offsetX), Math.max(start, offsetX));
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    const [left, right] = [this.x.pixel(this.axis.low), this.x.pixel(this.axis.high)];
    const step = (right - left) / 4;
    const ends = {
      "+": [left + step, right - step],
      "-": [left - 2 * step, right + 2 * step],
      ArrowLeft: [left - step, right - step],
      ArrowRight: [left + step, right + step],
      Escape: [],
    }[event.key];
    if (!ends || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    this.zoom(...ends);
  }
}

/** @param {Plot} plot */
export function chart(plot) {
  return new Chart(plot).node;
}

/** @param {"repaint" | "marks"} what all, for new colours; or only the marks, for a new choice */
export function refreshCharts(what) {
  for (const node of document.querySelectorAll(".chart")) node.dispatchEvent(new Event(what));
}
