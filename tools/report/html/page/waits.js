// SPDX-License-Identifier: MIT
// Where a peak or a late start waited, in the text report's words.
import { card, chooser, element, note, terms } from "page/dom.js";
import { figure, quantity } from "page/format.js";

/** @param {string[]} rows */
export function waitRows(rows) {
  const nodes = rows.map((row) =>
    element("div", { className: row.startsWith(" ") ? "aside" : "" }, row.trim()),
  );
  return rows.length > 0 && element("div", {}, ...nodes);
}

/** @param {Region} region */
function lateStartCards({ lateStarts, typicalInterval }) {
  if (lateStarts.length === 0) return [];
  const details = element("dl", { className: "scroll" });
  const table = chooser(
    lateStarts,
    [
      { title: "Begin to begin", numeric: true, cell: ({ ns }) => quantity(ns, "ns") },
      { title: "Before iteration", numeric: true, cell: ({ iteration }) => figure(iteration) },
      { title: "Thread", cell: ({ thread }) => thread },
    ],
    ({ cause, waits }) =>
      details.replaceChildren(...terms({ Cause: cause, Where: waitRows(waits) })),
  );
  table.choose(0);
  const list = card("Late starts", note(`typical: ${quantity(typicalInterval, "ns")}`), table.node);
  return [element("div", { className: "cards" }, list, card("This interval", undefined, details))];
}

/** @param {Region} region */
export function waitCards(region) {
  const rows = waitRows(region.unfinishedWaits);
  const unfinished = rows ? [card("Iterations that never ended", undefined, rows)] : [];
  return [...unfinished, ...lateStartCards(region)];
}
