// SPDX-License-Identifier: MIT
import { tick } from "page/format.js";

/**
 * @typedef {object} Axis
 * @property {string} title
 * @property {number} low
 * @property {number} high
 * @property {boolean} [log]
 * @property {boolean} [whole] only whole numbers are ticks
 * @property {string} [metric]
 * @property {string[]} [labels] the values index these
 */

/** A cost can be 0, which has no logarithm. */
const LEAST_LOGGED = 0.5;

/** Of the finite values. @param {ArrayLike<number>[]} lists */
export function extent(...lists) {
  let low = Infinity;
  let high = -Infinity;
  let whole = true;
  for (const list of lists) {
    for (let at = 0; at < list.length; at++) {
      const value = list[at];
      if (!Number.isFinite(value)) continue;
      if (value < low) low = value;
      if (value > high) high = value;
      if (value !== Math.floor(value)) whole = false;
    }
  }
  return low <= high ? { low, high, whole } : { low: 0, high: 1, whole };
}

/** @param {number} low @param {number} high @param {number} most @param {boolean} [whole] */
function evenTicks(low, high, most, whole) {
  const rough = Math.max((high - low) / most, whole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  const ticks = Array.from({ length: most + 1 }, (_, at) => (first + at) * step);
  return ticks.filter((value) => value <= high);
}

/** @param {number} low @param {number} high @param {number} most */
function logTicks(low, high, most) {
  if (high / low < 6) return evenTicks(low, high, most, true);
  const decades = Math.log10(high / low);
  const factors = [[1, 2, 5], [1, 3]].find((each) => each.length * decades <= most) ?? [1];
  const ticks = [];
  for (let power = 1; power <= high; power *= 10 ** Math.ceil(decades / most)) {
    ticks.push(...factors.map((factor) => factor * power));
  }
  return ticks.filter((value) => value >= low && value <= high);
}

/** Maps an axis's values onto the pixels from `start` to `end`, with a margin on either side. */
export class Scale {
  /** @param {Axis} axis @param {number} start @param {number} end */
  constructor(axis, start, end) {
    this.axis = axis;
    this.start = start;
    this.end = end;
    const [low, high] = [this.warp(axis.low), this.warp(axis.high)];
    const margin = axis.labels ? 0.5 : (high - low) * 0.05 || 0.5;
    this.origin = low - margin;
    this.slope = (end - start) / (high - low + 2 * margin);
    this.low = this.value(start);
    this.high = this.value(end);
  }

  /** @param {number} value */
  warp(value) {
    return this.axis.log ? Math.log(Math.max(value, LEAST_LOGGED)) : value;
  }

  /** @param {number} value */
  pixel(value) {
    return this.start + (this.warp(value) - this.origin) * this.slope;
  }

  /** @param {number} pixel */
  value(pixel) {
    const warped = this.origin + (pixel - this.start) / this.slope;
    return this.axis.log ? Math.exp(warped) : warped;
  }

  /** @param {number} most */
  ticks(most) {
    const { log, whole, labels, metric } = this.axis;
    const values = log
      ? logTicks(this.low, this.high, most)
      : evenTicks(this.low, this.high, most, whole);
    return values.map((value) => ({
      pixel: this.pixel(value),
      label: labels ? (labels[value] ?? "") : tick(value, Math.max(-this.low, this.high), metric),
    }));
  }
}
