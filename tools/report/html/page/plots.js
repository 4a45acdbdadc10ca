// SPDX-License-Identifier: MIT
// A region's charts.
import { recall, remember } from "page/address.js";
import { chart } from "page/chart.js";
import { card, element, note } from "page/dom.js";
import { bars, dots, THREAD_COLOURS } from "page/drawings.js";
import { figure, quantity, roughly } from "page/format.js";
import { extent } from "page/scale.js";

/**
 * @typedef {import("page/axes.js").Rule} Rule
 * @typedef {import("page/chart.js").Mark} Mark
 * @typedef {{choose: (index: number) => void, chosen: () => Peak | undefined}} PeakChoice
 * @typedef {{region: Region, metric: string, choice: PeakChoice}} Subject
 */

const NONE = new Float64Array();

/** @param {string} metric @param {ArrayLike<number>[]} costs */
function costAxis(metric, ...costs) {
  const title = `${metric === "ns" ? "elapsed time" : metric}, log scale`;
  return { title, metric, log: true, ...extent(...costs) };
}

/** @param {Subject} subject @param {Rule["axis"]} axis @returns {Rule[]} */
function budgetRules({ region, metric }, axis) {
  return region.budgets
    .filter((budget) => budget.metric === metric && !budget.varying)
    .map(({ limit: value }) => ({
      axis,
      value,
      label: `budget ${figure(value, metric)}`,
      alarm: true,
    }));
}

/**
 * @param {Float64Array} xs @param {Float64Array} ys @param {Mark[]} marks
 * @returns {import("page/chart.js").Plot["fit"]}
 */
function fitPoints(xs, ys, marks) {
  return ({ low, high }) =>
    extent(
      ys.filter((_, at) => xs[at] >= low && xs[at] <= high),
      marks.filter(({ x }) => x >= low && x <= high).map(({ y }) => y),
    );
}

/** @param {Subject} subject @param {(peak: Peak) => number} place @returns {Mark[]} */
function peakMarks({ region, metric, choice }, place) {
  return region.peaks.map((peak, index) => ({
    x: place(peak),
    y: peak.cost,
    label:
      `${quantity(peak.cost, metric)}, iteration ${figure(peak.iteration)} on ${peak.thread}` +
      (peak.isKept ? " (kept)" : peak.verdict ? ` (${peak.verdict.name})` : ""),
    kind: peak.isKept ? "kept" : (peak.verdict?.name ?? ""),
    isChosen: () => peak === choice.chosen(),
    choose: () => choice.choose(index),
  }));
}

/** @param {Subject} subject */
export function distribution(subject) {
  const { region, metric } = subject;
  const percentiles = { median: region.median, p99: region.p99, "p99.9": region.p999 };
  /** @type {Rule[]} */
  const rules = Object.entries(percentiles).map(([name, percentile]) => ({
    axis: "x",
    value: percentile.value,
    label: `${name} ${roughly(percentile, metric)}`,
  }));
  rules.push(...budgetRules(subject, "x"));
  const { low, high, count } = region.histogram;
  const plot = chart({
    key: "costs",
    x: costAxis(metric, [region.min, region.max], rules.map((rule) => rule.value)),
    y: { title: "iterations, log scale", log: true, low: 0.6, high: Math.max(region.count, 2) },
    fit: (x) => ({
      low: 0.6,
      high: count.reduce((sum, n, at) => sum + (high[at] >= x.low && low[at] <= x.high ? n : 0), 1),
    }),
    draw: bars(region.histogram, metric),
    rules,
  });
  return card("Distribution", undefined, plot);
}

/**
 * Cost against anything. A peak is marked even after it has left the log.
 * @param {Subject} subject
 * @param {string} key
 * @param {TagColumn} column
 * @param {(peak: Peak) => number} placePeak
 */
function costAgainst(subject, key, { name, values, labels }, placePeak) {
  const { region, metric } = subject;
  const { cost = NONE, iteration = NONE, thread = NONE, threads = [] } = region.log ?? {};
  /** @param {number} at */
  const describe = (at) =>
    `${quantity(cost[at], metric)}, iteration ${figure(iteration[at])} on ${threads[thread[at]]}`;
  const marks = peakMarks(subject, placePeak);
  const rules = budgetRules(subject, "y");
  const costs = [...marks.map((mark) => mark.y), ...rules.map((rule) => rule.value)];
  return chart({
    key,
    x: { title: name, labels, ...extent(values, marks.map((mark) => mark.x)) },
    y: costAxis(metric, [region.min, region.max], cost, costs),
    fit: fitPoints(values, cost, marks),
    draw: dots(values, cost, describe, thread),
    marks,
    rules,
  });
}

/** @param {string[]} threads */
function threadLegend(threads) {
  const last = THREAD_COLOURS.length - 1;
  const names = threads.length > last + 1 ? [...threads.slice(0, last), "the others"] : threads;
  const entries = names.map((name, index) => {
    const entry = element("li", {}, name);
    entry.style.setProperty("--own", `var(--${THREAD_COLOURS[index]})`);
    return entry;
  });
  return threads.length > 1 && element("ul", { className: "legend note" }, ...entries);
}

/** @param {Subject} subject */
export function timeline(subject) {
  const { log, count } = subject.region;
  const column = { name: "iteration", values: log?.iteration ?? NONE };
  const logged = column.values.length;
  const remark = log
    ? logged < count && `peaks and the last ${figure(logged)}`
    : "peaks only; set PEAKPROF_LOG";
  const plot = costAgainst(subject, "iterations", column, (peak) => peak.iteration);
  return card("Cost by iteration", remark && note(remark), plot, threadLegend(log?.threads ?? []));
}

/** For a capture with no log. @param {Peak[]} peaks @returns {TagColumn[]} */
function emptyTagColumns(peaks) {
  const tags = peaks.flatMap((peak) => peak.tags);
  return [...new Set(tags.map(([key]) => key))].map((name) => {
    const numeric = tags.every(([key, value]) => key !== name || String(Number(value)) === value);
    return { name, values: NONE, labels: numeric ? undefined : [] };
  });
}

/** @param {Subject} subject */
export function byTag(subject) {
  const tags = subject.region.log?.tags ?? emptyTagColumns(subject.region.peaks);
  if (tags.length === 0) return undefined;

  /** @param {TagColumn} tag */
  function plot(tag) {
    const labels = tag.labels && [...tag.labels];
    return costAgainst(subject, "values", { ...tag, labels }, (peak) => {
      const value = peak.tags.find(([key]) => key === tag.name)?.[1];
      if (!labels || value === undefined) return Number(value);
      if (!labels.includes(value)) labels.push(value);
      return labels.indexOf(value);
    });
  }

  const first = tags.find(({ name }) => name === recall("tag")) ?? tags[0];
  const holder = element("div", {}, plot(first));
  const menu = element(
    "select",
    { ariaLabel: "Tag" },
    ...tags.map((tag) => element("option", { selected: tag === first }, tag.name)),
  );
  menu.onchange = () => {
    remember({ tag: tags[menu.selectedIndex].name, values: "" });
    holder.replaceChildren(plot(tags[menu.selectedIndex]));
  };
  return card("Cost by tag", menu, holder);
}

/** @param {Subject} subject */
export function againstReal(subject) {
  const { comparison, count } = subject.region;
  if (!comparison) return undefined;
  const { deterministic, real, iteration, deterministicMetric, realMetric } = comparison;
  /** @param {number} at */
  const describe = (at) =>
    `iteration ${figure(iteration[at])}: ${quantity(deterministic[at], deterministicMetric)}, ` +
    quantity(real[at], realMetric);
  const marks = peakMarks(subject, (peak) => peak.verdict?.work ?? NaN);
  const plot = chart({
    key: "work",
    x: costAxis(deterministicMetric, deterministic, marks.map((mark) => mark.x)),
    y: costAxis(realMetric, real, marks.map((mark) => mark.y)),
    fit: fitPoints(deterministic, real, marks),
    draw: dots(deterministic, real, describe),
    marks,
  });
  const paired = `${figure(real.length)} of ${figure(count)} iterations`;
  const part = real.length < count ? `, from ${paired}` : "";
  const remark = comparison.fromLogs
    ? `correlation ${comparison.correlation?.toFixed(2) ?? "undefined"}${part}`
    : "peaks only; set PEAKPROF_LOG in both runs";
  const kinds = ["code", "waiting", "machine", "unknown"].map((name) =>
    element("li", { className: name }, name),
  );
  const legend = element("ul", { className: "legend note" }, ...kinds);
  const section = card("Deterministic against real", note(remark), plot, legend);
  section.classList.add("comparison");
  return section;
}
