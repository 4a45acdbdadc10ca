// SPDX-License-Identifier: MIT
import { refreshCharts } from "page/chart.js";
import { card, chooser, element, note } from "page/dom.js";
import { figure } from "page/format.js";
import { loadReport } from "page/load.js";
import { regionViews } from "page/regions.js";

function themeButton() {
  const { classList } = document.documentElement;
  const preference = matchMedia("(prefers-color-scheme: dark)");
  const button = element("button", { onclick: () => setDark(!classList.contains("dark")) });

  /** @param {boolean} dark */
  function setDark(dark) {
    classList.toggle("dark", dark);
    button.textContent = dark ? "Light" : "Dark";
    refreshCharts("repaint");
  }

  preference.onchange = () => setDark(preference.matches);
  setDark(preference.matches);
  return button;
}

/** @param {Report} report */
function emptyView({ candidates, metric }) {
  const advice =
    'Put PEAKPROF_BEGIN("name") and PEAKPROF_END("name") around the code that has the deadline, ' +
    "or name a function: peakprof-run --function NAME -- PROGRAM";
  const views = [card("This capture has no regions", undefined, element("p", {}, advice))];
  if (candidates.length === 0) return views;
  const command = element("p", { className: "detail" });
  const table = chooser(
    candidates,
    [
      { title: "Function", cell: ({ name }) => name },
      { title: "Worst call", numeric: true, cell: ({ worst }) => figure(worst, metric) },
      { title: "Others' mean", numeric: true, cell: ({ others }) => figure(others, metric) },
      { title: "Calls", numeric: true, cell: ({ calls }) => figure(calls) },
      { title: "Worst in", cell: ({ phase }) => phase },
    ],
    ({ quoted }) => (command.textContent = `peakprof-run --function ${quoted} -- PROGRAM`),
  );
  table.choose(0);
  const remark = note("functions whose worst call stands furthest above their others");
  return [...views, card("Candidates", remark, table.node, command)];
}

const theme = themeButton();
const report = await loadReport();
document.title = `${report.program} · peakprof`;
const title = element("h1", {}, element("b", {}, "peakprof "), report.program);
const warnings = report.warnings.map((warning) => element("li", {}, warning));
const main = element("main", { className: "stack" });

function showAddress() {
  main.replaceChildren(
    ...(warnings.length > 0 ? [element("ul", { className: "warnings scroll" }, ...warnings)] : []),
    ...(report.regions.length > 0 ? regionViews(report) : emptyView(report)),
  );
}

showAddress();
addEventListener("popstate", showAddress);
document.body.append(element("header", {}, title, note(report.source), theme), main);
