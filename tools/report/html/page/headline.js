// SPDX-License-Identifier: MIT
// Why a peak was one, in the text report's words.
import { element } from "page/dom.js";

/** The line to change. @param {Peak} peak */
export function headlineRows({ headline, doubt }) {
  const rows = doubt ? [...headline, { text: doubt, isSource: false }] : headline;
  return rows.map(({ text, isSource }) =>
    element("div", { className: isSource ? "quote" : "" }, text),
  );
}

/** @param {Peak} peak */
export function verdictRows({ verdict }) {
  if (!verdict) return [];
  const name = element("b", {}, `${verdict.name}: `);
  const advice = verdict.advice ? [element("div", { className: "aside" }, verdict.advice)] : [];
  return [element("div", {}, name, verdict.evidence), ...advice];
}
