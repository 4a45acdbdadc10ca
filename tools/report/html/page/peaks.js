// SPDX-License-Identifier: MIT
// The table of a region's peaks, and what is known of the chosen one.
import { refreshCharts } from "page/chart.js";
import { card, chooser, element, note } from "page/dom.js";
import { flameGraph } from "page/flame.js";
import { figure, quantity, tagText, times } from "page/format.js";

const NO_TREE =
  "No call tree was recorded. PEAKPROF_BACKEND=valgrind gives exact trees, and " +
  "PEAKPROF_SAMPLE_HZ=5000 sampled ones.";

/** @param {Peak} peak */
function facts(peak) {
  const metrics = peak.metrics.map(([metric, value]) => quantity(value, metric));
  const entries = Object.entries({
    Process: peak.process,
    Measured: metrics.length > 1 && metrics.join(", "),
    Cause: peak.cause,
    Excess: peak.explanation,
    Tags: tagText(peak),
    Stack: peak.stack.join("\n"),
    Dump: peak.dump,
  });
  return entries.flatMap(([term, text]) =>
    text ? [element("dt", {}, term), element("dd", {}, text)] : [],
  );
}

/** @param {Report} report @param {Region} region */
export function peakViews(report, region) {
  const details = element("dl", { className: "scroll" });
  const graph = element("div", {});
  const search = element("input", {
    type: "search",
    placeholder: "Find a function",
    ariaLabel: "Find a function",
  });
  const ofPeak = element("option", {});
  const ofAll = element("option", { disabled: !region.tree }, "all iterations");
  const scope = element("select", { ariaLabel: "Tree", onchange: showTree }, ofPeak, ofAll);
  /** @type {Peak | undefined} */
  let chosen;

  function showTree() {
    const tree = ofAll.selected ? region.tree : chosen?.tree;
    const absent = note(region.tree ? "This iteration has no call tree." : NO_TREE);
    search.disabled = !tree;
    graph.replaceChildren(...(tree ? flameGraph(tree, report.functions, search) : [absent]));
  }

  /** @param {Peak} peak */
  function showPeak(peak) {
    chosen = peak;
    ofPeak.textContent = `iteration ${figure(peak.iteration)} on ${peak.thread}`;
    ofPeak.selected = true;
    details.replaceChildren(...facts(peak));
    refreshCharts("marks");
    showTree();
  }

  const table = chooser(
    region.peaks,
    [
      { title: "#", cell: (peak) => peak.rank },
      { title: "Cost", numeric: true, cell: (peak) => figure(peak.cost, report.metric) },
      { title: "× median", numeric: true, cell: (peak) => times(peak.cost, region.median) },
      { title: "Iteration", numeric: true, cell: (peak) => figure(peak.iteration) },
      { title: "Thread", cell: (peak) => peak.thread },
      { title: "Tags", cell: tagText },
    ],
    showPeak,
  );
  const controls = element("div", { className: "toolbar" }, scope, search);
  const flame = card("Flame graph", controls, graph);
  const choice = { choose: table.choose, chosen: () => chosen };
  if (region.peaks.length === 0) {
    ofPeak.remove();
    showTree();
    return { nodes: [flame], choice };
  }
  table.choose(0);
  const list = card("Peaks", undefined, table.node);
  const pair = element("div", { className: "cards" }, list, card("This peak", undefined, details));
  return { nodes: [pair, flame], choice };
}
