// SPDX-License-Identifier: MIT
// A call tree as a flame graph, root at the top.
import { element, note } from "page/dom.js";
import { counted, figure, percent, quantity, times } from "page/format.js";

const ROW_HEIGHT = 20;
/** Narrower frames appear on zooming in; search finds them all the same. */
const LEAST_SHARE = 0.002;
const LEAST_NAMED_SHARE = 0.02;
const MOST_FRAMES = 3000;
const INLINING = ["", " (inlined)", " (inlined; its cost on this path is an estimate)"];

/**
 * `onZoom` gets the functions from the frame outwards, or none for the root.
 * @typedef {{search: HTMLInputElement, onZoom: (path: number[]) => void}} Controls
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
  constructor(tree, functions, { search, onZoom }) {
    this.onZoom = onZoom;
    this.tree = tree;
    this.functions = functions;
    this.search = search;
    // Linked lists, ended by 0, spare a large tree an array for each node.
    this.firstChild = new Uint32Array(tree.parent.length);
    this.nextSibling = new Uint32Array(tree.parent.length);
    for (let node = tree.parent.length - 1; node > 0; node--) {
      this.nextSibling[node] = this.firstChild[tree.parent[node]];
      this.firstChild[tree.parent[node]] = node;
    }
    this.hottest = hottestRatio(tree);
    this.root = 0;
    this.current = 0;
    /** @type {Map<number, HTMLElement>} */
    this.frames = new Map();
    this.graph = element("div", { className: "flame", onkeydown: (event) => this.key(event) });
    this.detail = element("p", { className: "detail" });
    this.found = element("output", { className: "note" });
    /** @type {number | undefined} */
    this.bestMatch = undefined;
    this.matches = new Uint8Array(tree.parent.length);
    search.oninput = () => this.find();
    search.onkeydown = ({ key }) => {
      if (key === "Enter" && this.bestMatch !== undefined) this.zoom(this.bestMatch);
    };
    this.find();
  }

  /** @param {number} node */
  name(node) {
    return this.functions[this.tree.name[node]];
  }

  /** Costliest first. @param {number} node */
  children(node) {
    const nodes = [];
    for (let child = this.firstChild[node]; child; child = this.nextSibling[child]) {
      nodes.push(child);
    }
    return nodes.sort((a, b) => this.tree.total[b] - this.tree.total[a]);
  }

  /** @param {number} node */
  describe(node) {
    const { total, typical, calls, unit } = this.tree;
    const parts = [`${quantity(total[node], unit)} (${percent(total[node], total[0])})`];
    if (typical) parts.push(`typically ${figure(typical[node], unit)}`);
    const below = this.children(node).reduce((sum, child) => sum + total[child], 0);
    parts.push(`self ${figure(Math.max(total[node] - below, 0), unit)}`);
    if (calls[node] > 0) parts.push(counted(calls[node], "call"));
    return `${this.name(node)}${INLINING[this.tree.inlined[node]]}: ${parts.join(", ")}`;
  }

  find() {
    const { total, parent, name } = this.tree;
    const wanted = this.search.value.trim().toLowerCase();
    const named = this.functions.map((each) => wanted && each.toLowerCase().includes(wanted));
    // A match inside another one must not count twice.
    const covered = new Uint8Array(total.length);
    let [count, cost] = [0, 0];
    this.bestMatch = undefined;
    for (let node = 1; node < total.length; node++) {
      this.matches[node] = named[name[node]] ? 1 : 0;
      covered[node] = this.matches[node] | covered[parent[node]];
      if (!this.matches[node]) continue;
      count++;
      if (!covered[parent[node]]) cost += total[node];
      if (this.bestMatch === undefined || total[node] > total[this.bestMatch]) {
        this.bestMatch = node;
      }
    }
    const summary = `${counted(count, "frame")}, ${percent(cost, total[0])} of the cost`;
    this.found.value = wanted && (count > 0 ? summary : "no match");
    this.graph.classList.toggle("searching", wanted !== "");
    this.paint();
  }

  /** @param {number} node @param {number} depth @param {number} left @param {number} width */
  addFrame(node, depth, left, width) {
    const { total, typical } = this.tree;
    const show = () => (this.detail.textContent = this.describe(node));
    const frame = element("button", {
      textContent: this.name(node),
      tabIndex: -1,
      onclick: () => this.zoom(node),
      onpointerenter: show,
      onfocus: show,
    });
    const excess = typical ? Math.log(total[node] / typical[node]) / Math.log(this.hottest) : 0;
    frame.classList.toggle("match", this.matches[node] === 1);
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
      for (const child of this.children(node)) {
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
    this.graph.style.height = `${rows * ROW_HEIGHT}px`;
    this.graph.replaceChildren(...this.frames.values());
    this.makeCurrent(this.root);
  }

  /** @param {number} node */
  makeCurrent(node) {
    this.frames.get(this.current)?.setAttribute("tabindex", "-1");
    this.frames.get(node)?.setAttribute("tabindex", "0");
    this.current = node;
    this.detail.textContent = this.describe(node);
    return this.frames.get(node);
  }

  /** @param {number} node */
  zoom(node) {
    this.root = node;
    this.paint();
    this.frames.get(node)?.focus();
    const path = [];
    for (let at = node; at !== 0; at = this.tree.parent[at]) path.push(this.tree.name[at]);
    this.onZoom(node === 0 ? [] : [...path, this.tree.name[0]]);
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    if (event.key === "Escape") return this.zoom(0);
    const parent = this.tree.parent[this.current];
    const siblings = this.current === 0 ? [] : this.children(parent);
    const at = siblings.indexOf(this.current);
    const candidates = {
      ArrowUp: [parent],
      ArrowDown: this.children(this.current),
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
    element("div", { className: "toolbar" }, flame.detail, flame.found),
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
