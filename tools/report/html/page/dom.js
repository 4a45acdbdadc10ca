// SPDX-License-Identifier: MIT

/** @typedef {Node | string | false | undefined} Child */

/**
 * Strings become text nodes, so nothing from a capture is ever parsed as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) node.append(child);
  return node;
}

/** @param {string} text */
export function note(text) {
  return element("p", { className: "note" }, text);
}

/** The children of a list of terms, but for empty ones. @param {Record<string, Child>} facts */
export function terms(facts) {
  return Object.entries(facts).flatMap(([term, text]) =>
    text ? [element("dt", {}, term), element("dd", {}, text)] : [],
  );
}

/**
 * @param {string} title
 * @param {Child} controls
 * @param {Child[]} children
 */
export function card(title, controls, ...children) {
  const header = element("header", {}, element("h3", {}, title), controls);
  return element("section", { className: "card", ariaLabel: title }, header, ...children);
}

/** Scrolls its own box, and not the page. @param {HTMLElement | undefined} node */
export function reveal(node) {
  const box = node?.closest(".scroll");
  if (!node || !box) return;
  const [inner, outer] = [node.getBoundingClientRect(), box.getBoundingClientRect()];
  const heading = box.querySelector("th")?.offsetHeight ?? 0;
  const above = Math.min(inner.top - outer.top - heading, 0);
  box.scrollTop += above || Math.max(inner.bottom - outer.top - box.clientHeight, 0);
}

/**
 * @template Item
 * @typedef {{title: string, numeric?: boolean, cell: (item: Item) => Child}} Column
 */

/**
 * A table of which one row is chosen, by a click or by the arrow keys.
 * @template Item
 * @param {Item[]} items
 * @param {Column<Item>[]} columns
 * @param {(item: Item, index: number) => void} onChoose
 */
export function chooser(items, columns, onChoose) {
  const classes = columns.map((column) => (column.numeric ? "number" : ""));
  const rows = items.map((item, index) =>
    element(
      "tr",
      { tabIndex: -1, onclick: () => choose(index), onkeydown: (event) => step(event, index) },
      ...columns.map((column, at) => element("td", { className: classes[at] }, column.cell(item))),
    ),
  );
  let chosen = 0;

  /** Shows a choice that was made elsewhere; -1 is none. @param {number} index */
  function mark(index) {
    Object.assign(rows[chosen], { ariaSelected: "false", tabIndex: index < 0 ? 0 : -1 });
    if (index < 0) return;
    Object.assign(rows[index], { ariaSelected: "true", tabIndex: 0 });
    chosen = index;
    // It has no place until the page is laid out.
    requestAnimationFrame(() => reveal(rows[chosen]));
  }

  /** @param {number} index */
  function choose(index) {
    mark(index);
    onChoose(items[index], index);
  }

  /** @param {KeyboardEvent} event @param {number} index */
  function step(event, index) {
    const next = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: rows.length - 1 }[
      event.key
    ];
    if (next === undefined || !rows[next]) return;
    event.preventDefault();
    choose(next);
    rows[next].focus();
  }

  const titles = columns.map(({ title }, at) => element("th", { className: classes[at] }, title));
  const body = element("tbody", {});
  for (const row of rows) body.append(row);
  const head = element("thead", {}, element("tr", {}, ...titles));
  const table = element("table", { role: "grid" }, head, body);
  return { node: element("div", { className: "scroll" }, table), choose, mark };
}
