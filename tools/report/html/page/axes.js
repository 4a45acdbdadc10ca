// SPDX-License-Identifier: MIT
// What lies behind a chart's data: its axes, and its rules with their values.

/**
 * @typedef {import("page/chart.js").Surface} Surface
 * @typedef {{axis: "x" | "y", value: number, label: string, alarm?: boolean}} Rule
 */

export const MARGIN = { left: 56, right: 8, top: 20, bottom: 38 };
export const LINE_HEIGHT = 13;
const PIXELS_FOR_A_TICK = { x: 64, y: 26 };

/** @param {string} name */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** @param {Surface} surface @param {number} width @param {number} height */
export function drawAxes({ pen, x, y }, width, height) {
  const [across, down] = [width - MARGIN.right - x.start, y.start - y.end];
  const xTicks = x.ticks(Math.max(2, Math.floor(across / PIXELS_FOR_A_TICK.x)));
  const yTicks = y.ticks(Math.floor(down / PIXELS_FOR_A_TICK.y));
  pen.fillStyle = colour("line");
  for (const { pixel } of xTicks) pen.fillRect(Math.round(pixel), y.start, 1, 4);
  for (const { pixel } of yTicks) pen.fillRect(x.start, Math.round(pixel), across, 1);
  pen.fillRect(x.start, y.start, across, 1);

  pen.fillStyle = colour("faint");
  pen.textAlign = "left";
  pen.fillText(y.axis.title, 0, 10);
  pen.textAlign = "right";
  for (const { pixel, label } of yTicks) pen.fillText(label, x.start - 6, pixel + 4);
  pen.textAlign = "center";
  for (const { pixel, label } of xTicks) {
    pen.fillText(label, pixel, y.start + 17, across / xTicks.length - 4);
  }
  pen.fillText(x.axis.title, x.start + across / 2, height - 4);
}

/**
 * The labels stand above the data, a line for each, so that they hide nothing.
 * @param {Surface} surface @param {Rule[]} rules
 */
export function drawRules({ pen, x, y }, rules) {
  pen.save();
  pen.setLineDash([4, 3]);
  pen.textAlign = "left";
  // From right to left, each starts lower, so that it passes below the labels before it.
  [...rules].sort((a, b) => b.value - a.value).forEach(({ axis, value, label, alarm }, index) => {
    const scale = axis === "x" ? x : y;
    const at = Math.round(scale.pixel(value)) + 0.5;
    const top = MARGIN.top + index * LINE_HEIGHT;
    const isInView = value >= scale.low && value <= scale.high;
    const { width } = pen.measureText(label);
    const beside = at - 4 - width > 0 ? at - 4 - width : at + 4;
    pen.strokeStyle = pen.fillStyle = colour(alarm ? "alarm" : "text");
    if (axis === "y") pen.fillText(`- - ${label}`, x.start, top + 8);
    else if (isInView) pen.fillText(label, beside, top + 8);
    if (!isInView) return;
    pen.beginPath();
    pen.moveTo(axis === "x" ? at : x.start, axis === "x" ? top : at);
    pen.lineTo(axis === "x" ? at : x.end, axis === "x" ? y.start : at);
    pen.stroke();
  });
  pen.restore();
}
