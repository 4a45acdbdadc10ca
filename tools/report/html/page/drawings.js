// SPDX-License-Identifier: MIT
// What goes between a chart's axes.
import { colour } from "page/axes.js";
import { counted, figure } from "page/format.js";

/** @typedef {import("page/chart.js").Plot["draw"]} Drawing */

const DOT = 3;
const CELL = 2;
const POINTER_REACH = 4;
const BAR = 4;
/** Further threads share the last colour. */
export const THREAD_COLOURS = ["data", "second", "third", "fourth", "fifth", "faint"];

/**
 * Every point is placed, and each spot is painted once, so that a million points stay quick and
 * no outlier is thinned away.
 * @param {Float64Array} xs
 * @param {Float64Array} ys
 * @param {(index: number) => string} describe
 * @param {Float64Array} [threads]
 * @returns {Drawing}
 */
export function dots(xs, ys, describe, threads) {
  return ({ pen, x, y }) => {
    const columns = Math.ceil(x.pixel(x.high) / CELL);
    const owners = new Int32Array(columns * Math.ceil(y.start / CELL)).fill(-1);
    const colours = THREAD_COLOURS.map(colour);
    let thread = 0;
    pen.globalAlpha = 0.7;
    for (let index = 0; index < xs.length; index++) {
      if (!(xs[index] >= x.low && xs[index] < x.high)) continue;
      const left = x.pixel(xs[index]);
      const top = y.pixel(ys[index]);
      const cell = Math.floor(top / CELL) * columns + Math.floor(left / CELL);
      if (threads && threads[index] !== thread) {
        thread = threads[index];
        pen.fillStyle = colours[Math.min(thread, colours.length - 1)];
      }
      if (owners[cell] < 0) pen.fillRect(left - DOT / 2, top - DOT / 2, DOT, DOT);
      if (owners[cell] < 0 || ys[index] > ys[owners[cell]]) owners[cell] = index;
    }
    pen.globalAlpha = 1;

    return (left, top) => {
      const under = Math.floor(top / CELL) * columns + Math.floor(left / CELL);
      let nearest = { distance: Infinity, owner: -1 };
      for (let down = -POINTER_REACH; down <= POINTER_REACH; down++) {
        for (let across = -POINTER_REACH; across <= POINTER_REACH; across++) {
          const owner = owners[under + down * columns + across];
          const distance = Math.hypot(down, across);
          if (owner >= 0 && distance < nearest.distance) nearest = { distance, owner };
        }
      }
      return nearest.owner < 0 ? undefined : describe(nearest.owner);
    };
  };
}

/**
 * Joins buckets that are narrower than a bar.
 * @param {Region["histogram"]} histogram
 * @param {string} metric
 * @returns {Drawing}
 */
export function bars({ low, high, count }, metric) {
  return ({ pen, x, y }) => {
    /** @type {Map<number, {low: number, high: number, count: number}>} */
    const slots = new Map();
    count.forEach((iterations, at) => {
      const slot = Math.floor(x.pixel(low[at]) / BAR);
      const bar = slots.get(slot) ?? { low: low[at], high: 0, count: 0 };
      slots.set(slot, { low: bar.low, high: high[at], count: bar.count + iterations });
    });
    const placed = [...slots].map(([slot, bar]) => {
      const span = Math.floor((x.pixel(bar.high) - x.pixel(bar.low)) / BAR);
      return { ...bar, left: slot * BAR, width: Math.max(span, 1) * BAR };
    });
    for (const bar of placed) {
      pen.fillRect(bar.left, y.pixel(bar.count), bar.width - 1, y.start - y.pixel(bar.count));
    }

    return (left) => {
      const bar = placed.find((each) => left >= each.left && left < each.left + each.width);
      if (!bar) return undefined;
      const range = `${figure(bar.low, metric)} to ${figure(bar.high, metric)}`;
      return `${counted(bar.count, "iteration")} of ${range}`;
    };
  };
}
