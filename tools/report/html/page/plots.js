// SPDX-License-Identifier: MIT
// A region's charts.
import { chart } from "page/chart.js";
import { card, element, note } from "page/dom.js";
import { bars, dots } from "page/drawings.js";
import { figure, quantity } from "page/format.js";
import { extent } from "page/scale.js";

/**
 * @typedef {import("page/chart.js").Rule} Rule
 * @typedef {{choose: (index: number) => void, chosen: () => Peak | undefined}} PeakChoice
 * @typedef {{region: Region, metric: string, choice: PeakChoice}} Subject
 */

/** @param {string} metric @param {ArrayLike<number>[]} costs */
function costAxis(metric, ...costs) {
  const title = `${metric === "ns" ? "elapsed time" : metric}, log scale`;
  return { title, metric, log: true, ...extent(...costs) };
}

/** @param {Subject} subject @param {Rule["axis"]} axis @returns {Rule[]} */
function budgetRules({ region, metric }, axis) {
  return region.budgets
    .filter((budget) => budget.metric === metric && !budget.varying)
    .map(({ limit }) => ({ axis, value: limit, label: "budget", alarm: true }));
}

/** @param {Subject} subject */
export function distribution(subject) {
  const { region, metric } = subject;
  const percentiles = { median: region.median, p99: region.p99, "p99.9": region.p999 };
  /** @type {Rule[]} */
  const rules = Object.entries(percentiles).map(([label, value]) => ({ axis: "x", label, value }));
  rules.push(...budgetRules(subject, "x"));
  const plot = chart({
    x: costAxis(metric, [region.min, region.max], rules.map((rule) => rule.value)),
    y: { title: "iterations, log scale", log: true, low: 0.6, high: 2 * region.count },
    draw: bars(region.histogram, metric),
    rules,
  });
  return card("Distribution", undefined, plot);
}

/**
 * Cost against anything. A peak is marked even after it has left the log.
 * @param {Subject} subject
 * @param {TagColumn} column
 * @param {(peak: Peak) => number} placePeak
 */
function costAgainst(subject, { name, values, labels }, placePeak) {
  const { region, metric, choice } = subject;
  const { log } = region;
  /** @param {number} cost @param {number} iteration @param {string} thread */
  const describe = (cost, iteration, thread) =>
    `${quantity(cost, metric)}, iteration ${figure(iteration)} on ${thread}`;
  const marks = region.peaks.map((peak, index) => ({
    x: placePeak(peak),
    y: peak.cost,
    label: describe(peak.cost, peak.iteration, peak.thread),
    kind: () => (peak === choice.chosen() ? "chosen" : ""),
    onclick: () => choice.choose(index),
  }));
  const rules = budgetRules(subject, "y");
  const places = marks.map((mark) => mark.x);
  return chart({
    x: { title: name, labels, ...extent(values, places) },
    y: costAxis(
      metric,
      [region.min, region.max],
      log?.cost ?? [],
      marks.map((mark) => mark.y),
      rules.map((rule) => rule.value),
    ),
    draw: log
      ? dots(values, log.cost, (at) =>
          describe(log.cost[at], log.iteration[at], log.threads[log.thread[at]]),
        )
      : () => () => undefined,
    marks,
    rules,
  });
}

/** @param {Subject} subject */
export function timeline(subject) {
  const { log, count } = subject.region;
  const column = { name: "iteration", values: log?.iteration ?? new Float64Array() };
  const logged = column.values.length;
  const remark = log
    ? logged < count && `peaks and the last ${figure(logged)}`
    : "peaks only; set PEAKPROF_LOG";
  const plot = costAgainst(subject, column, (peak) => peak.iteration);
  return card("Cost by iteration", remark && note(remark), plot);
}

/** For a capture with no log. @param {Peak[]} peaks @returns {TagColumn[]} */
function emptyTagColumns(peaks) {
  const tags = peaks.flatMap((peak) => peak.tags);
  return [...new Set(tags.map(([key]) => key))].map((name) => {
    const numeric = tags.every(([key, value]) => key !== name || String(Number(value)) === value);
    return { name, values: new Float64Array(), labels: numeric ? undefined : [] };
  });
}

/** @param {Subject} subject */
export function byTag(subject) {
  const tags = subject.region.log?.tags ?? emptyTagColumns(subject.region.peaks);
  if (tags.length === 0) return undefined;

  /** @param {TagColumn} tag */
  function plot(tag) {
    const labels = tag.labels && [...tag.labels];
    return costAgainst(subject, { ...tag, labels }, (peak) => {
      const value = peak.tags.find(([key]) => key === tag.name)?.[1];
      if (!labels || value === undefined) return Number(value);
      if (!labels.includes(value)) labels.push(value);
      return labels.indexOf(value);
    });
  }

  const holder = element("div", {}, plot(tags[0]));
  const menu = element(
    "select",
    { ariaLabel: "Tag", onchange: () => holder.replaceChildren(plot(tags[menu.selectedIndex])) },
    ...tags.map((tag) => element("option", {}, tag.name)),
  );
  return card("Cost by tag", menu, holder);
}

/** @param {Subject} subject */
export function againstReal({ region: { comparison, peaks }, choice }) {
  if (!comparison) return undefined;
  const { deterministic, real, iteration, deterministicMetric, realMetric } = comparison;
  /** @param {number} index @param {number} counted @param {number} measured */
  const describe = (index, counted, measured) =>
    `iteration ${figure(index)}: ${quantity(counted, deterministicMetric)}, ` +
    quantity(measured, realMetric);
  const marks = comparison.peaks.map((peak) => ({
    x: peak.deterministic ?? NaN,
    y: peak.real,
    kind: () => peak.verdict,
    onclick: () => {
      const index = peaks.findIndex(
        (each) => each.iteration === peak.iteration && each.thread === peak.thread,
      );
      if (index >= 0) choice.choose(index);
    },
    label: `${peak.verdict}: ${describe(peak.iteration, peak.deterministic ?? NaN, peak.real)}`,
  }));
  const plot = chart({
    x: costAxis(deterministicMetric, deterministic, marks.map((mark) => mark.x)),
    y: costAxis(realMetric, real, marks.map((mark) => mark.y)),
    draw: dots(deterministic, real, (at) => describe(iteration[at], deterministic[at], real[at])),
    marks,
  });
  const verdicts = comparison.peaks.map((peak) =>
    element(
      "li",
      { className: peak.verdict },
      element("b", {}, peak.verdict),
      ` iteration ${figure(peak.iteration)} on ${peak.thread}: ${quantity(peak.real, realMetric)}`,
      peak.verdict === "machine" && peak.cause && ` (${peak.cause.replace("_", " ")})`,
    ),
  );
  const remark =
    comparison.fromLogs
      ? `correlation ${comparison.correlation?.toFixed(2) ?? "undefined"}`
      : "peaks only; set PEAKPROF_LOG in both runs";
  const list = element("ul", { className: "verdicts scroll" }, ...verdicts);
  const section = card("Deterministic against real", note(remark), plot, list);
  section.classList.add("comparison");
  return section;
}
