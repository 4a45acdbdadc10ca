// SPDX-License-Identifier: MIT
// The table of a region's peaks, and what is known of the chosen one.
import { refreshCharts } from "page/chart.js";
import { card, chooser, element, note, terms } from "page/dom.js";
import { flameGraph } from "page/flame.js";
import { counted, figure, percent, quantity, tagText, times } from "page/format.js";
import { headlineRows } from "page/headline.js";
import { sourceView } from "page/source.js";
import { waitCards, waitRows } from "page/waits.js";

/** @param {Report} report @param {Peak} peak */
function facts(report, peak) {
  const metrics = peak.metrics.map(([metric, value]) => quantity(value, metric));
  return terms({
    Case: peak.case,
    Process: peak.process,
    Budget: peak.budget?.text,
    Measured: metrics.length > 1 && metrics.join(", "),
    Job: peak.job,
    "Slow in": peak.slowIn,
    Cause: peak.cause,
    Where: waitRows(peak.waits) || (/^(blocked|page)/.test(peak.cause ?? "") && report.waitsAdvice),
    Excess: peak.headline.length > 0 && element("div", {}, ...headlineRows(peak.headline)),
    Tags: tagText(peak),
    [peak.slowIn ? "Other parts" : "Parts"]: peak.parts.join("\n"),
    Stack: peak.stack.join("\n"),
    Dump: peak.dump,
  });
}

/** @param {Report} report @param {Region} region @param {(peak: number) => void} choose */
function spikeCard({ metric }, { spikes = [], unsorted = 0, peaks }, choose) {
  if (spikes.length < 2) return [];
  const table = chooser(
    spikes,
    [
      { title: "Worst", numeric: true, cell: ({ peak }) => figure(peaks[peak].cost, metric) },
      { title: "Iteration", numeric: true, cell: ({ peak }) => figure(peaks[peak].iteration) },
      { title: "Times", numeric: true, cell: ({ count }) => figure(count) },
      { title: "Most of the excess is at", cell: ({ line }) => line },
    ],
    ({ peak }) => choose(peak),
  );
  table.choose(0);
  const rest = unsorted > 0 && note(`and ${counted(unsorted, "outlier")} of no known kind`);
  return [card("Kinds of spike", rest, table.node)];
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
  const source = report.sources && sourceView(report);
  /** @type {Peak | undefined} */
  let chosen;

  function showTree() {
    const tree = ofAll.selected ? region.tree : chosen?.tree;
    const none = `No call tree was recorded: ${report.treeAdvice}.`;
    const absent = note(region.tree ? "This iteration has no call tree." : none);
    search.disabled = !tree;
    /** @type {import("page/flame.js").Controls} */
    const controls = { search, onZoom: (path) => source?.show(tree, path) };
    graph.replaceChildren(...(tree ? flameGraph(tree, report.functions, controls) : [absent]));
    controls.onZoom([]);
  }

  /** @param {Peak} peak */
  function showPeak(peak) {
    chosen = peak;
    ofPeak.textContent = `iteration ${figure(peak.iteration)} on ${peak.thread}`;
    ofPeak.selected = true;
    details.replaceChildren(...facts(report, peak));
    refreshCharts("marks");
    showTree();
  }

  const table = chooser(
    region.peaks,
    [
      { title: "#", cell: (peak) => peak.rank },
      { title: "Cost", numeric: true, cell: (peak) => figure(peak.cost, report.metric) },
      region.leadsWithMiss
        ? {
            title: "Of budget",
            numeric: true,
            cell: ({ budget }) => (budget ? percent(budget.value, budget.limit) : ""),
          }
        : { title: "× median", numeric: true, cell: (peak) => times(peak.cost, region.median) },
      { title: "Iteration", numeric: true, cell: (peak) => figure(peak.iteration) },
      { title: "Thread", cell: (peak) => peak.thread },
      { title: "Tags", cell: tagText },
    ],
    showPeak,
  );
  const controls = element("div", { className: "toolbar" }, scope, search);
  const graphs = [card("Flame graph", controls, graph), ...(source ? [source.node] : [])];
  const choice = { choose: table.choose, chosen: () => chosen };
  if (region.peaks.length === 0) {
    ofPeak.remove();
    showTree();
    return { nodes: [...waitCards(region), ...graphs], choice };
  }
  const spikes = spikeCard(report, region, table.choose);
  table.choose(0);
  const list = card("Peaks", undefined, table.node);
  const pair = element("div", { className: "cards" }, list, card("This peak", undefined, details));
  return { nodes: [...spikes, pair, ...waitCards(region), ...graphs], choice };
}
