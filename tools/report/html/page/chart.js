// SPDX-License-Identifier: MIT
// Marks and zoom, around a drawing that the caller supplies.
import { recall, remember } from "page/address.js";
import { colour, drawAxes, drawRules, LINE_HEIGHT, MARGIN } from "page/axes.js";
import { element } from "page/dom.js";
import { Scale } from "page/scale.js";

/**
 * @typedef {import("page/scale.js").Axis} Axis
 * @typedef {{pen: CanvasRenderingContext2D, x: Scale, y: Scale}} Surface
 * @typedef {object} Mark
 * @property {number} x
 * @property {number} y
 * @property {string} label
 * @property {string} kind
 * @property {() => boolean} isChosen
 * @property {() => void} choose
 * @typedef {object} Plot
 * @property {string} key for its zoom, in the address
 * @property {Axis} x
 * @property {Axis} y
 * @property {(x: Scale) => {low: number, high: number}} fit the range of y that is in view
 * @property {(surface: Surface) => (left: number, top: number) => string | undefined} draw
 *   returns a function that describes what lies under the pointer
 * @property {import("page/axes.js").Rule[]} [rules]
 * @property {Mark[]} [marks]
 */

const LEAST_DRAG = 6;
const MARK_REACH = 6;

class Chart {
  /** @param {Plot} plot */
  constructor(plot) {
    this.plot = plot;
    const [low, high] = recall(plot.key).split(" ").map(parseFloat);
    this.axis = low < high && Number.isFinite(high - low) ? { ...plot.x, low, high } : plot.x;
    this.x = new Scale(plot.x, 0, 1);
    this.y = new Scale(plot.y, 1, 0);
    /** @type {ReturnType<Plot["draw"]>} */
    this.describe = () => undefined;
    /** Where each pointer that is down began, and is. @type {Map<number, number[]>} */
    this.pointers = new Map();
    this.canvas = element("canvas", {
      tabIndex: 0,
      role: "img",
      ariaLabel: `${plot.y.title} by ${plot.x.title}. Plus and minus zoom, the arrows move.`,
      onpointerdown: (event) => this.press(event),
      onpointermove: (event) => this.move(event),
      onpointerup: () => this.release(true),
      onpointercancel: () => this.release(false),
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
    this.node.addEventListener("marks", () => this.followChoice());
    new ResizeObserver(() => this.paint()).observe(this.node);
  }

  paint() {
    const { clientWidth: width, clientHeight: height } = this.node;
    const { rules = [], x, y, fit } = this.plot;
    const pen = this.canvas.getContext("2d");
    const right = width - MARGIN.right;
    if (!pen || right <= MARGIN.left) return;
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    this.x = new Scale(this.axis, MARGIN.left, right);
    const seen = this.axis === x ? y : { ...y, ...fit(this.x) };
    this.y = new Scale(seen, height - MARGIN.bottom, MARGIN.top + rules.length * LINE_HEIGHT);
    const surface = { pen, x: this.x, y: this.y };
    drawAxes(surface, width, height);
    drawRules(surface, rules);
    pen.beginPath();
    pen.rect(MARGIN.left, 0, right - MARGIN.left, surface.y.start);
    pen.clip();
    pen.fillStyle = colour("data");
    this.describe = this.plot.draw(surface);
    this.placeMarks();
    this.reset.hidden = this.axis === x;
  }

  /** Where marks hide each other, each click takes the next. @param {Mark} clicked */
  pick(clicked) {
    const { x, y } = this;
    const stack = (this.plot.marks ?? []).filter(
      (mark) =>
        Math.hypot(x.pixel(mark.x) - x.pixel(clicked.x), y.pixel(mark.y) - y.pixel(clicked.y)) <
        MARK_REACH,
    );
    (clicked.isChosen() ? stack[(stack.indexOf(clicked) + 1) % stack.length] : clicked).choose();
  }

  /** @param {Mark} mark */
  markButton(mark) {
    const button = element("button", {
      className: `mark ${mark.kind} ${mark.isChosen() ? "chosen" : ""}`,
      title: mark.label,
      // The table of peaks offers the same choices to the keyboard.
      tabIndex: -1,
      onclick: () => this.pick(mark),
    });
    button.style.translate = `${this.x.pixel(mark.x)}px ${this.y.pixel(mark.y)}px`;
    return button;
  }

  placeMarks() {
    const inView = (this.plot.marks ?? []).filter(({ x }) => x >= this.x.low && x <= this.x.high);
    // The costliest comes last, and so lies on top.
    this.marks.replaceChildren(...inView.reverse().map((mark) => this.markButton(mark)));
  }

  followChoice() {
    const { x, axis } = this;
    const chosen = this.plot.marks?.find((mark) => mark.isChosen())?.x ?? NaN;
    if (!(chosen < x.low || chosen > x.high)) return this.placeMarks();
    const half = (x.pixel(axis.high) - x.pixel(axis.low)) / 2;
    this.zoom(x.pixel(chosen) - half, x.pixel(chosen) + half);
  }

  /** With no argument, shows everything. @param {number[]} pixels the new left and right ends */
  zoom(...pixels) {
    const full = this.plot.x;
    const [first, last] = [this.x.pixel(full.low), this.x.pixel(full.high)];
    const width = pixels[1] - pixels[0];
    const left = Math.max(Math.min(pixels[0], last - width), first);
    const [low, high] = [this.x.value(left), this.x.value(left + width)];
    const isPartial = width < last - first - 1;
    if (isPartial && !(low < high)) return;
    this.axis = isPartial ? { ...full, low, high } : full;
    remember({ [this.plot.key]: isPartial ? `${low} ${high}` : "" }, "replaceState");
    this.paint();
  }

  /** @param {PointerEvent} event */
  press({ pointerId, offsetX }) {
    this.pointers.set(pointerId, [offsetX, offsetX]);
    this.canvas.setPointerCapture(pointerId);
  }

  /** @param {PointerEvent} event */
  move({ pointerId, offsetX, offsetY }) {
    this.readout.textContent = this.describe(offsetX, offsetY) ?? "";
    const way = this.pointers.get(pointerId);
    if (!way) return;
    way[1] = offsetX;
    this.band.hidden = this.pointers.size > 1;
    this.band.style.left = `${Math.min(...way)}px`;
    this.band.style.width = `${Math.abs(way[0] - way[1])}px`;
  }

  /** One pointer has chosen a range, or two have pinched. @param {boolean} counts */
  release(counts) {
    const [one, other] = [...this.pointers.values()];
    this.pointers.clear();
    this.band.hidden = true;
    if (!counts || !one) return;
    if (other) {
      const shrink = Math.abs((one[0] - other[0]) / (one[1] - other[1]));
      const ends = [this.axis.low, this.axis.high].map((value) => this.x.pixel(value));
      this.zoom(...ends.map((end) => one[0] + (end - one[1]) * shrink));
    } else if (Math.abs(one[0] - one[1]) >= LEAST_DRAG) {
      this.zoom(Math.min(...one), Math.max(...one));
    }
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
