// SPDX-License-Identifier: MIT

const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const rounded = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const precise = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 10 });
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 6 });
/** @type {[number, string][]} */
const TIME_UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]];

/** @param {number} nanoseconds @param {Intl.NumberFormat} digits */
function time(nanoseconds, digits) {
  const [size, unit] = TIME_UNITS.find(([least]) => Math.abs(nanoseconds) >= least) ?? [1, "ns"];
  return `${digits.format(nanoseconds / size)} ${unit}`;
}

/** For places that name the metric nearby. @param {number} value @param {string} [metric] */
export function figure(value, metric) {
  return metric === "ns" ? time(value, rounded) : whole.format(value);
}

/** With a tilde, as in the text. @param {Percentile} percentile @param {string} metric */
export function roughly({ value, isExact }, metric) {
  return `${isExact ? "" : "~"}${figure(value, metric)}`;
}

/** A count, or the mean of some. @param {number} value */
export function mean(value) {
  return (value < 100 ? rounded : whole).format(value);
}

/** @param {number} value @param {string} metric */
export function quantity(value, metric) {
  return metric === "ns" ? figure(value, metric) : `${figure(value)} ${metric}`;
}

/** @param {number} value @param {number} largest on its axis @param {string} [metric] */
export function tick(value, largest, metric) {
  if (value === 0) return "0";
  if (metric === "ns") return time(value, precise);
  return (largest >= 1e4 ? compact : precise).format(value);
}

/** @param {number} part @param {number} total */
export function percent(part, total) {
  return total > 0 ? `${rounded.format((100 * part) / total)}%` : "–";
}

/** @param {number} value @param {number} base */
export function times(value, base) {
  return base > 0 ? `${rounded.format(value / base)}×` : "–";
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {Peak} peak */
export function tagText(peak) {
  return peak.tags.map(([key, value]) => `${key}=${value}`).join(", ");
}
