// SPDX-License-Identifier: MIT
// What a region does that may take long one day, by line.
import { card, chooser, element, note, terms } from "page/dom.js";
import { figure } from "page/format.js";

/** @param {Region} region */
export function hazardCards({ hazards, hazardSummary }) {
  if (!hazardSummary) return [];
  if (hazards.length === 0) return [card("Hazards", undefined, note(hazardSummary))];
  const details = element("dl", { className: "scroll" });
  const table = chooser(
    hazards,
    [
      { title: "What", cell: ({ name, warmup }) => (warmup ? `${name} (warm-up)` : name) },
      { title: "Times", numeric: true, cell: ({ count }) => figure(count) },
      {
        title: "Iterations",
        numeric: true,
        cell: ({ iterations, stacks }) => (stacks > 1 ? "≥ " : "") + figure(iterations),
      },
      { title: "First", numeric: true, cell: ({ first }) => figure(first) },
      { title: "Line", cell: ({ line }) => line },
    ],
    ({ kind, stack, stacks }) =>
      details.replaceChildren(
        ...terms({
          Kind: kind,
          Stacks: stacks > 1 && `${figure(stacks)}, of which this is the commonest`,
          Stack: stack.join("\n"),
        }),
      ),
  );
  table.choose(0);
  return [card("Hazards", undefined, table.node, details)];
}
