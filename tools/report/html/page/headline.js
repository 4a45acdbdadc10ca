// SPDX-License-Identifier: MIT
// The line to change, in the text report's words.
import { element } from "page/dom.js";

/** @param {HeadlineRow[]} rows */
export function headlineRows(rows) {
  return rows.map(({ text, isSource }) =>
    element("div", { className: isSource ? "quote" : "" }, text),
  );
}
