// SPDX-License-Identifier: MIT
// The ranking of the regions, and the view of one.
import { recall, remember } from "page/address.js";
import { card, chooser, element, note } from "page/dom.js";
import { counted, figure, percent, quantity, roughly, tagText, times } from "page/format.js";
import { headlineRows, verdictRows } from "page/headline.js";
import { hazardCards } from "page/hazards.js";
import { peakViews } from "page/peaks.js";
import { againstReal, byTag, distribution, timeline } from "page/plots.js";

/** @param {Budget} budget */
function budgetText({ worst, limit, metric, over, varying }) {
  const share = varying
    ? `Budget ${varying}; the tightest iteration took ${percent(worst, limit)}`
    : `${percent(worst, limit)} of the budget of ${quantity(limit, metric)}`;
  return over > 0 ? `${share}; ${counted(over, "iteration")} over` : share;
}

/** @param {Budget} budget */
function gauge({ worst, limit }) {
  const bar = element("span", { className: "gauge" });
  bar.style.setProperty("--full", `${100 * Math.min(worst / limit, 1)}%`);
  return element("span", { className: worst > limit ? "over" : "" }, percent(worst, limit), bar);
}

/** @param {Report} report @param {Region} region */
function answer({ metric }, region) {
  const worst = region.peaks.find((peak) => region.leadsWithMiss || peak.cost === region.max);
  const missed = region.leadsWithMiss ? worst?.budget : undefined;
  const headline = element(
    "h2",
    {},
    element("span", { className: "name" }, region.name),
    missed ? " worst miss " : " worst ",
    element("strong", {}, quantity(missed?.value ?? region.max, missed?.metric ?? metric)),
    missed
      ? `, ${missed.text}`
      : region.median.value > 0 && `, ${times(region.max, region.median.value)} the median`,
  );
  const inCase = worst?.case ? ` of case "${worst.case}"` : "";
  const tags = worst?.tags.length ? `, with ${tagText(worst)}` : "";
  const where =
    worst && `At iteration ${figure(worst.iteration)} on thread "${worst.thread}"${inCase}${tags}.`;
  const waited = worst?.cause?.startsWith("work") ? [] : (worst?.waits.slice(0, 1) ?? []);
  const cause = [worst?.cause, ...waited].flatMap((row) => (row ? [element("div", {}, row)] : []));
  const why = (worst ? [verdictRows(worst), cause, headlineRows(worst)] : []).map(
    (rows) => rows.length > 0 && element("div", { className: "why" }, ...rows),
  );
  const budgets = region.budgets.map((budget) =>
    element("p", { className: budget.worst > budget.limit ? "over" : "" }, budgetText(budget)),
  );
  const { min, median, p99, p999, max } = region;
  const percentiles = Object.entries({ median, p99, "p99.9": p999 }).map(
    ([label, percentile]) => `${label} ${roughly(percentile, metric)}`,
  );
  const spread = [`min ${figure(min, metric)}`, ...percentiles, `max ${figure(max, metric)}`];
  if (region.warmup > 0) spread.push(`${figure(region.warmup)} more set apart as warm-up`);
  if (region.cancelled > 0) spread.push(`${figure(region.cancelled)} more cancelled`);
  return element(
    "section",
    { className: "answer" },
    headline,
    where && element("p", {}, where),
    ...why,
    ...budgets,
    note([counted(region.count, "iteration"), ...spread].join("  ·  ")),
  );
}

/** @param {Report} report @param {Region} region */
function regionView(report, region) {
  const peaks = peakViews(report, region);
  if (region.count === 0) {
    const absent = note("No iteration of this region counts in its figures.");
    return [element("h2", {}, region.name), absent, ...(region.peaks.length ? peaks.nodes : [])];
  }
  const subject = { region, metric: report.metric, choice: peaks.choice };
  const plots = [distribution, timeline, byTag].map((plot) => plot(subject));
  const cards = element("div", { className: "cards" }, ...plots);
  const below = [againstReal(subject) ?? "", ...peaks.nodes, ...hazardCards(region)];
  return [answer(report, region), cards, ...below];
}

/** @param {Report} report */
export function regionViews(report) {
  const view = element("div", { className: "stack" });
  /** @param {(region: Region) => string} cell @returns {(region: Region) => string} */
  const ifRun = (cell) => (region) => (region.count > 0 ? cell(region) : "–");
  const { metric } = report;
  /** @type {import("page/dom.js").Column<Region>[]} */
  const columns = [
    { title: "Region", cell: (region) => region.name },
    { title: "Worst", numeric: true, cell: ifRun(({ max }) => figure(max, metric)) },
    { title: "× median", numeric: true, cell: ({ max, median }) => times(max, median.value) },
    { title: "p99", numeric: true, cell: ifRun(({ p99 }) => roughly(p99, metric)) },
    { title: "Median", numeric: true, cell: ifRun(({ median }) => roughly(median, metric)) },
    { title: "Iterations", numeric: true, cell: (region) => figure(region.count) },
  ];
  const budgeted = report.regions.filter((region) => region.budgets.length > 0);
  const over = budgeted.filter(({ budgets }) => budgets.some(({ worst, limit }) => worst > limit));
  if (budgeted.length > 0) {
    columns.splice(2, 0, {
      title: "Of budget",
      numeric: true,
      cell: ({ budgets }) => budgets.filter((budget) => budget.tightest).map(gauge)[0],
    });
  }
  const table = chooser(report.regions, columns, (region) => {
    // Of the address, only the search means the same in another region.
    remember({ region: region.name, search: recall("search") }, "pushState", new URLSearchParams());
    view.replaceChildren(...regionView(report, region));
  });
  const first = report.regions.find(({ name }) => name === recall("region")) ?? report.regions[0];
  table.mark(report.regions.indexOf(first));
  view.append(...regionView(report, first));
  if (report.regions.length === 1) return [view];
  const summary = counted(report.regions.length, "region");
  const verdict = budgeted.length > 0 ? `, ${figure(over.length)} over budget` : "";
  return [card("Regions", note(summary + verdict), table.node), view];
}
