// SPDX-License-Identifier: MIT
// A call tree as a flame graph, root at the top.
import { recallAll, remember } from "page/address.js";
import { callFigures } from "page/calls.js";
import { element, note, reveal } from "page/dom.js";
import { counted, figure, percent, quantity, times } from "page/format.js";
import { findMatches } from "page/matches.js";
import { Paths } from "page/tree.js";

const ROW_HEIGHT = 20;
/** Narrower frames appear on zooming in; search finds them all the same. */
const LEAST_SHARE = 0.002;
const LEAST_NAMED_SHARE = 0.02;
const MOST_FRAMES = 3000;
const INLINING = ["", " (inlined)", " (inlined; its cost on this path is an estimate)"];

/**
 * `onZoom` gets the functions from the frame outwards, or none for the root.
 * `all` is the tree of all iterations.
 * @typedef {{search: HTMLInputElement, all?: Paths, onZoom: (path: number[]) => void}} Controls
 */

/**
 * The ratio to the typical cost that gets the full colour: the largest of any wide frame, within
 * reach of the root's, so that one rare path does not wash out the others.
 * @param {Tree} tree
 */
function hottestRatio({ total, typical }) {
  if (!typical) return 2;
  const largest = total.reduce(
    (most, cost, node) => (cost > total[0] / 100 ? Math.max(most, cost / typical[node]) : most),
    0,
  );
  return Math.max(2, Math.min(largest, (4 * total[0]) / typical[0]));
}

class Flame {
  /** @param {Tree} tree @param {string[]} functions @param {Controls} controls */
  constructor(tree, functions, controls) {
    this.controls = controls;
    this.tree = tree;
    this.paths = new Paths(tree, functions);
    this.hottest = hottestRatio(tree);
    this.root = this.current = this.paths.follow(recallAll("zoom")).node;
    /** @type {Map<number, HTMLElement>} */
    this.frames = new Map();
    this.graph = element("div", {
      className: "flame",
      onkeydown: (event) => this.key(event),
      onpointerleave: () => this.describe(this.current),
    });
    this.detail = element("p", { className: "detail" });
    this.calls = element("p", { className: "calls" });
    this.found = element("output", { className: "note" });
    this.back = element("button", { onclick: () => this.zoom(0) }, "Show all");
    this.steps = Object.entries({ Previous: -1, Next: 1 }).map(([title, by]) =>
      element("button", { onclick: () => this.step(by) }, title),
    );
    const { search } = controls;
    this.matches = findMatches(this.paths, search.value);
    search.oninput = () => {
      remember({ search: search.value }, "replaceState");
      this.matches = findMatches(this.paths, search.value);
      this.paint();
    };
    search.onkeydown = ({ key, shiftKey }) => key !== "Enter" || this.step(shiftKey ? -1 : 1);
    this.paint();
    this.tellOfZoom();
  }

  /** @param {number} node */
  describe(node) {
    const { total, typical, calls, unit, samples } = this.tree;
    const cost = `${samples ? "about " : ""}${quantity(total[node], unit)}`;
    const parts = [`${cost} (${percent(total[node], total[0])})`];
    if (typical) parts.push(`typically ${figure(typical[node], unit)}`);
    const below = this.paths.children(node).reduce((sum, child) => sum + total[child], 0);
    parts.push(`self ${figure(Math.max(total[node] - below, 0), unit)}`);
    if (calls[node] > 0) parts.push(counted(calls[node], "call"));
    const name = `${this.paths.name(node)}${INLINING[this.tree.inlined[node]]}`;
    this.detail.textContent = `${name}: ${parts.join(", ")}`;
    this.calls.replaceChildren(...callFigures(this.controls.all, this.paths.names(node)));
  }

  /** Zooms to another match, however narrow. @param {number} by */
  step(by) {
    const { nodes } = this.matches;
    const at = nodes.indexOf(this.root);
    const next = nodes.at(at < 0 ? Math.min(by, 0) : (at + by) % nodes.length);
    if (next !== undefined) this.zoom(next);
  }

  showMatches() {
    const { wanted, nodes, cost } = this.matches;
    const at = nodes.indexOf(this.root);
    const unseen = nodes.filter((node) => !this.frames.has(node));
    const summary =
      `${at < 0 ? "" : `${figure(at + 1)} of `}${counted(nodes.length, "frame")}, ` +
      `${percent(cost, this.tree.total[0])} of the cost` +
      (unseen.length > 0 ? `; ${figure(unseen.length)} out of sight` : "");
    this.found.value = wanted && (nodes.length > 0 ? summary : "no match");
    for (const button of this.steps) button.hidden = nodes.length === 0;
    this.graph.classList.toggle("searching", wanted !== "");
    for (let node of unseen) {
      while (!this.frames.has(node)) node = this.tree.parent[node];
      this.frames.get(node)?.classList.add("leads");
    }
  }

  /** @param {number} node @param {number} depth @param {number} left @param {number} width */
  addFrame(node, depth, left, width) {
    const { total, typical } = this.tree;
    const show = () => this.describe(node);
    const frame = element("button", {
      textContent: this.paths.name(node),
      tabIndex: -1,
      onclick: () => this.zoom(node)?.focus({ preventScroll: true }),
      // Not on entering: a zoom puts another frame under a pointer that lies still.
      onpointermove: show,
      onfocus: show,
    });
    const excess = typical ? Math.log(total[node] / typical[node]) / Math.log(this.hottest) : 0;
    frame.classList.toggle("match", this.matches.isMatch[node] === 1);
    frame.classList.toggle("inlined", this.tree.inlined[node] > 0);
    frame.classList.toggle("narrow", width < LEAST_NAMED_SHARE);
    frame.classList.toggle("cheaper", excess < 0);
    frame.style.cssText =
      `top: ${depth * ROW_HEIGHT}px; left: ${100 * left}%; width: ${100 * width}%;` +
      `--heat: ${100 * Math.min(excess ** 2 || 0, 1)}%`;
    this.frames.set(node, frame);
  }

  paint() {
    const { total, parent } = this.tree;
    this.frames.clear();
    const above = [];
    for (let node = this.root; node !== 0; node = parent[node]) above.unshift(parent[node]);
    above.forEach((node, depth) => this.addFrame(node, depth, 0, 1));

    const placed = [{ node: this.root, depth: above.length, left: 0, width: 1 }];
    for (const { node, depth, left: start } of placed) {
      let left = start;
      for (const child of this.paths.children(node)) {
        const width = total[child] / total[this.root];
        if (!(width >= LEAST_SHARE)) break;
        placed.push({ node: child, depth: depth + 1, left, width });
        left += width;
      }
    }
    // The sort is stable, so a frame that is kept has its parent too.
    const widest = placed.sort((a, b) => b.width - a.width).slice(0, MOST_FRAMES);
    for (const { node, depth, left, width } of widest) this.addFrame(node, depth, left, width);
    const rows = Math.max(...widest.map(({ depth }) => depth)) + 1;
    // It never shrinks, or the page would jump.
    this.graph.style.height = `${Math.max(rows * ROW_HEIGHT, this.graph.offsetHeight)}px`;
    this.graph.replaceChildren(...this.frames.values());
    this.makeCurrent(this.root);
    this.back.disabled = this.root === 0;
    this.showMatches();
  }

  /** @param {number} node */
  makeCurrent(node) {
    this.frames.get(this.current)?.setAttribute("tabindex", "-1");
    this.frames.get(node)?.setAttribute("tabindex", "0");
    this.current = node;
    this.describe(node);
    return this.frames.get(node);
  }

  tellOfZoom() {
    const path = [0, ...this.paths.to(this.root)].reverse().map((node) => this.tree.name[node]);
    this.controls.onZoom(this.root === 0 ? [] : path);
  }

  /** @param {number} node */
  zoom(node) {
    this.root = node;
    remember({ zoom: this.paths.names(node) });
    this.paint();
    this.tellOfZoom();
    reveal(this.frames.get(node));
    return this.frames.get(node);
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    if (event.key === "Escape") return this.zoom(0)?.focus({ preventScroll: true });
    const parent = this.tree.parent[this.current];
    const siblings = this.current === 0 ? [] : this.paths.children(parent);
    const at = siblings.indexOf(this.current);
    const candidates = {
      ArrowUp: [parent],
      ArrowDown: this.paths.children(this.current),
      ArrowLeft: [siblings[at - 1]],
      ArrowRight: [siblings[at + 1]],
    }[event.key];
    if (!candidates) return;
    event.preventDefault();
    const next = candidates.find((node) => this.frames.has(node));
    if (next !== undefined) this.makeCurrent(next)?.focus();
  }
}

/** @param {Tree} tree @param {string[]} functions @param {Controls} controls */
export function flameGraph(tree, functions, controls) {
  const flame = new Flame(tree, functions, controls);
  const inlined = element("span", { className: "note inlined" }, "inlined");
  const ramp = element("span", { className: "ramp" });
  const hottest = `${times(flame.hottest, 1)} typical, or new`;
  const legend = element("span", { className: "note" }, "typical", ramp, hottest);
  const source = tree.samples ? `Estimated from ${counted(tree.samples, "sample")}. ` : "";
  const help = note(`${source}Click or Enter zooms, the arrow keys move, Escape shows all.`);
  return [
    element("div", { className: "toolbar" }, flame.back, flame.found, ...flame.steps),
    element("div", { className: "figures" }, flame.detail, flame.calls),
    element("div", { className: "scroll tall" }, flame.graph),
    element(
      "div",
      { className: "toolbar" },
      help,
      tree.inlined.some(Boolean) && inlined,
      tree.typical && legend,
    ),
  ];
}
