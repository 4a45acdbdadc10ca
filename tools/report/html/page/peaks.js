// SPDX-License-Identifier: MIT
// The table of a region's peaks, and what is known of the chosen one.
import { recall, remember } from "page/address.js";
import { refreshCharts } from "page/chart.js";
import { card, chooser, element, note, terms } from "page/dom.js";
import { flameGraph } from "page/flame.js";
import { counted, figure, percent, quantity, tagText, times } from "page/format.js";
import { headlineRows, verdictRows } from "page/headline.js";
import { sourceView } from "page/source.js";
import { Paths } from "page/tree.js";
import { waitCards, waitRows } from "page/waits.js";

/** @param {Report} report @param {Peak} peak */
function facts(report, peak) {
  const metrics = peak.metrics.map(([metric, value]) => quantity(value, metric));
  /** @param {HTMLElement[]} rows */
  const joined = (rows) => rows.length > 0 && element("div", {}, ...rows);
  return terms({
    Verdict: joined(verdictRows(peak)),
    Case: peak.case,
    Process: peak.process,
    Budget: peak.budget?.text,
    Measured: metrics.length > 1 && metrics.join(", "),
    Job: peak.job,
    "Slow in": peak.slowIn,
    Cause: peak.cause,
    Where: waitRows(peak.waits) || (/^(blocked|page)/.test(peak.cause ?? "") && report.waitsAdvice),
    Excess: joined(headlineRows(peak)),
    Tags: tagText(peak),
    [peak.slowIn ? "Other parts" : "Parts"]: peak.parts.join("\n"),
    Stack: peak.stack.join("\n"),
    Dump: peak.dump,
  });
}

/** @param {Report} report @param {Region} region @param {(peak: number) => void} choose */
function spikeCard({ metric }, { spikes = [], unsorted = 0, peaks }, choose) {
  if (spikes.length < 2) return undefined;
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
  const rest = unsorted > 0 && note(`and ${counted(unsorted, "outlier")} of no known kind`);
  /** @param {number} index of a peak */
  const mark = (index) => table.mark(spikes.findIndex(({ peak }) => peak === index));
  return { node: card("Kinds of spike", rest, table.node), mark };
}

/** @param {Report} report @param {Region} region @returns {import("page/dom.js").Column<Peak>[]} */
function peakColumns({ metric }, region) {
  /** @param {Peak} peak */
  const ofBudget = ({ budget }) => (budget ? percent(budget.value, budget.limit) : "");
  /** @param {Peak} peak */
  const verdictCell = ({ verdict }) => [verdict?.name, verdict?.reason].filter(Boolean).join(": ");
  return [
    { title: "#", cell: (peak) => peak.rank },
    { title: "Cost", numeric: true, cell: (peak) => figure(peak.cost, metric) },
    region.leadsWithMiss
      ? { title: "Of budget", numeric: true, cell: ofBudget }
      : { title: "× median", numeric: true, cell: (peak) => times(peak.cost, region.median.value) },
    { title: "Iteration", numeric: true, cell: (peak) => figure(peak.iteration) },
    ...(region.comparison ? [{ title: "Verdict", cell: verdictCell }] : []),
    { title: "Thread", cell: (peak) => peak.thread },
    { title: "Tags", cell: tagText },
  ];
}

/** The flame graph and the source. @param {Report} report @param {Region} region */
function treeViews(report, region) {
  const graph = element("div", {});
  const search = element("input", {
    type: "search",
    value: recall("search"),
    placeholder: "Find a function",
    ariaLabel: "Find a function",
  });
  const ofPeak = element("option", {});
  const ofAll = element("option", { disabled: !region.tree }, "all iterations");
  const scope = element("select", { ariaLabel: "Tree" }, region.peaks.length > 0 && ofPeak, ofAll);
  ofAll.selected = region.peaks.length === 0 || (recall("tree") === "all" && !ofAll.disabled);
  const source = report.sources && sourceView(report);
  const all = region.tree && new Paths(region.tree, report.functions);

  /** @param {Peak} [peak] */
  function show(peak) {
    if (peak) ofPeak.textContent = `iteration ${figure(peak.iteration)} on ${peak.thread}`;
    const tree = ofAll.selected ? region.tree : peak?.tree;
    const none = region.tree
      ? (peak?.verdict?.advice ?? "This iteration has no call tree.")
      : `No call tree was recorded: ${report.treeAdvice}.`;
    search.disabled = !tree;
    /** @type {import("page/flame.js").Controls} */
    const controls = { search, all, onZoom: (path) => source?.show(tree, path) };
    graph.replaceChildren(...(tree ? flameGraph(tree, report.functions, controls) : [note(none)]));
    if (!tree) controls.onZoom([]);
    scope.onchange = () => {
      remember({ tree: ofAll.selected ? "all" : "" });
      show(peak);
    };
  }

  const controls = element("div", { className: "toolbar" }, scope, search);
  const nodes = [card("Flame graph", controls, graph), ...(source ? [source.node] : [])];
  return { nodes, show, leaveAll: () => (ofPeak.selected = true) };
}

/** @param {Report} report @param {Region} region */
export function peakViews(report, region) {
  const details = element("dl", { className: "scroll" });
  const detailCard = card("This peak", undefined, details);
  const trees = treeViews(report, region);
  const table = chooser(region.peaks, peakColumns(report, region), (peak, index) => {
    remember({ peak: index > 0 ? `${index + 1}` : "", tree: "" });
    trees.leaveAll();
    show(peak, index);
    refreshCharts("marks");
  });
  const spikes = spikeCard(report, region, table.choose);
  /** @type {Peak | undefined} */
  let chosen;

  /** @param {Peak} peak @param {number} index */
  function show(peak, index) {
    chosen = peak;
    table.mark(index);
    spikes?.mark(index);
    detailCard.querySelector("h3")?.replaceChildren(peak.isKept ? "Kept as asked" : "This peak");
    details.replaceChildren(...facts(report, peak));
    trees.show(peak);
  }

  const choice = { choose: table.choose, chosen: () => chosen };
  const rest = [...waitCards(region), ...trees.nodes];
  if (region.peaks.length === 0) {
    trees.show();
    return { nodes: rest, choice };
  }
  const first = region.peaks[Number(recall("peak")) - 1] ?? region.peaks[0];
  show(first, region.peaks.indexOf(first));
  const list = card("Peaks", undefined, table.node);
  const pair = element("div", { className: "cards" }, list, detailCard);
  return { nodes: [...(spikes ? [spikes.node] : []), pair, ...rest], choice };
}
