// SPDX-License-Identifier: MIT
// The user's source, with an iteration's costs beside its lines.
import { card, element, note } from "page/dom.js";
import { counted, figure, mean } from "page/format.js";

const CONTEXT_LINES = 2;
const MOST_LINES = 300;

/** The rows of the innermost of `path` that has any. @param {Lines} lines @param {number[]} path */
function rowsOfFrame({ owners }, path) {
  for (const name of path) {
    const rows = [...owners.row.filter((_, at) => owners.name[at] === name)];
    if (rows.length > 0) return { name, rows };
  }
  return undefined;
}

/** Those that matter most, in their order. @param {Lines} lines @param {number[]} rows */
function costliest({ perMille, own, called }, rows) {
  return [...rows]
    .sort((a, b) => perMille[b] - perMille[a] || own[b] + called[b] - own[a] - called[a])
    .slice(0, MOST_LINES)
    .sort((a, b) => a - b);
}

class Listing {
  /** @param {Report} report @param {Tree} tree @param {Lines} lines */
  constructor(report, tree, lines) {
    this.report = report;
    this.sources = report.sources ?? [];
    this.tree = tree;
    this.lines = lines;
    /** @type {Map<string, number>} */
    this.rowAt = new Map();
    lines.line.forEach((number, row) => this.rowAt.set(`${lines.file[row]}:${number}`, row));
  }

  /** @param {number} value */
  cost(value) {
    if (value === 0) return "";
    const { samples, unit } = this.tree;
    return (samples ? "~" : "") + (unit === "ns" ? figure(value, unit) : mean(value));
  }

  /** @param {number | undefined} row @param {string[]} figures @param {string} text */
  tableRow(row, figures, text) {
    const { samples, typical } = this.tree;
    const shown = [true, typical, !samples, !samples && typical, true];
    const cells = figures
      .filter((_, column) => shown[column])
      .map((each) => element("td", { className: "number" }, each));
    const node = element("tr", {}, ...cells, element("td", { className: "code" }, text));
    const share = row === undefined ? 0 : this.lines.perMille[row] / 1000;
    node.style.setProperty("--heat", `${70 * Math.sqrt(share)}%`);
    if (share >= 0.01) node.title = `${figure(100 * share)}% of the excess`;
    return node;
  }

  /** @param {number} file @param {number} number */
  line(file, number) {
    const { own, typicalOwn, runs, typicalRuns, called, typicalCalled, callee } = this.lines;
    const text = this.sources[file].text[number] ?? "";
    const row = this.rowAt.get(`${file}:${number}`);
    if (row === undefined) return [this.tableRow(row, ["", "", "", "", `${number}`], text)];
    const counts = [runs[row], typicalRuns[row]].map((count) => (count > 0 ? mean(count) : ""));
    const costs = [this.cost(own[row]), this.cost(typicalOwn[row])];
    const first = this.tableRow(row, [...costs, ...counts, `${number}`], text);
    first.dataset.row = `${row}`;
    if (callee[row] < 0) return [first];
    const more = this.lines.hasMoreCallees[row] ? " and more" : "";
    const second = this.tableRow(
      row,
      [this.cost(called[row]), this.cost(typicalCalled[row]), "", "", ""],
      `${" ".repeat(Math.max(text.search(/\S/), 0))}→ ${this.report.functions[callee[row]]}${more}`,
    );
    second.className = "calls";
    return [first, second];
  }

  /** @param {number} file @param {number[]} rows */
  file(file, rows) {
    const { name, problem, text } = this.sources[file];
    const title = element("th", { colSpan: 6 }, name, problem && ` ${problem}`);
    const body = element("tbody", {}, element("tr", { className: "file" }, title));
    let done = 0;
    for (const around of rows.map((row) => this.lines.line[row])) {
      for (let offset = -CONTEXT_LINES; offset <= CONTEXT_LINES; offset++) {
        const number = around + offset;
        if (number <= done || (offset !== 0 && text[number] === undefined)) continue;
        const nodes = this.line(file, number);
        nodes[0].classList.toggle("after-gap", done > 0 && number > done + 1);
        body.append(...nodes);
        done = number;
      }
    }
    return body;
  }

  /** @param {number[]} rows */
  table(rows) {
    const own = this.tree.typical ? "This one" : "Mean";
    const head = this.tableRow(undefined, [own, "Typical", "Runs", "Typical", "Line"], "");
    const titles = [...head.cells].map(({ className, textContent }) =>
      element("th", { className, textContent }),
    );
    const files = [...new Set(rows.map((row) => this.lines.file[row]))].map((file) =>
      this.file(file, rows.filter((row) => this.lines.file[row] === file)),
    );
    return element("table", {}, element("thead", {}, element("tr", {}, ...titles)), ...files);
  }
}

/** @param {Report} report */
export function sourceView(report) {
  const subject = note("");
  const body = element("div", { className: "scroll source" });

  /**
   * @param {Tree | undefined} tree
   * @param {number[]} path the chosen frame's function, then its callers'; empty for all
   */
  function show(tree, path) {
    const lines = tree?.lines;
    subject.textContent = "";
    if (!tree || !lines) return body.replaceChildren(note(tree?.advice ?? "No lines here."));
    const frame = rowsOfFrame(lines, path);
    const all = frame?.rows ?? [...lines.line.keys()];
    const rows = costliest(lines, all);
    const parts = [
      frame && frame.name !== path[0] && `${report.functions[path[0]]} has no lines of yours.`,
      frame && `Lines of ${report.functions[frame.name]}, on all its call paths.`,
      rows.length < all.length && `The costliest ${rows.length} of ${counted(all.length, "line")}.`,
      tree.samples && "Estimated from samples.",
      !frame && "Click a frame for its lines.",
    ];
    subject.textContent = parts.filter(Boolean).join(" ");
    body.replaceChildren(new Listing(report, tree, lines).table(rows));
    const { perMille, own } = lines;
    const [hottest] = [...rows].sort((a, b) => perMille[b] - perMille[a] || own[b] - own[a]);
    // It has no place until the page is laid out.
    requestAnimationFrame(() => {
      const node = body.querySelector(`[data-row="${hottest}"]`);
      const below = (node?.getBoundingClientRect().top ?? 0) - body.getBoundingClientRect().top;
      body.scrollTop += below - body.clientHeight / 2;
    });
  }

  return { node: card("Source", subject, body), show };
}
