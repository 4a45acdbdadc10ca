// SPDX-License-Identifier: MIT
// What one call of a function costs, over all iterations.
import { element } from "page/dom.js";
import { counted, figure, mean } from "page/format.js";

/** @param {PerCall} calls @param {number} node */
function histogram({ min, start, histogram: all }, node) {
  const counts = [...all.subarray(start[node], start[node + 1])];
  const least = min[node] > 0 ? min[node].toString(2).length : 0;
  const bars = counts.map((count, at) => {
    const limit = 2 ** (least + at);
    const range = `${figure(Math.floor(limit / 2))} to ${figure(limit - 1)}`;
    const bar = element("i", { title: `${counted(count, "call")} of ${range}` });
    bar.style.height = `${(100 * Math.log1p(count)) / Math.log1p(Math.max(...counts))}%`;
    return bar;
  });
  const ariaLabel = bars.map((bar) => bar.title).join("; ");
  return element("span", { className: "spark", role: "img", ariaLabel }, ...bars);
}

/** @param {import("page/tree.js").Paths | undefined} all @param {string[]} names */
export function callFigures(all, names) {
  const calls = all?.tree.perCall;
  const found = all?.follow(names);
  if (!calls || !found?.isWhole || !calls.count[found.node]) return [];
  const { node } = found;
  const text =
    `one call: min ${figure(calls.min[node])}, mean ${mean(calls.mean[node])}, ` +
    `max ${figure(calls.max[node])}, of ${counted(calls.count[node], "call")} in all iterations `;
  return [text, histogram(calls, node)];
}
