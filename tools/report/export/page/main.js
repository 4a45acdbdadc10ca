// SPDX-License-Identifier: MIT
import { repaintCharts } from "page/chart.js";
import { card, element, note } from "page/dom.js";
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
    repaintCharts();
  }

  preference.onchange = () => setDark(preference.matches);
  setDark(preference.matches);
  return button;
}

function emptyView() {
  const advice =
    'Put PEAKPROF_BEGIN("name") and PEAKPROF_END("name") around the code that has the deadline, ' +
    "or name a function: peakprof-run --function NAME -- PROGRAM";
  return [card("This capture has no regions", undefined, element("p", {}, advice))];
}

const theme = themeButton();
const report = await loadReport();
document.title = `${report.program} · peakprof`;
const title = element("h1", {}, element("b", {}, "peakprof "), report.program);
const warnings = report.warnings.map((warning) => element("li", {}, warning));
document.body.append(
  element("header", {}, title, note(report.source), theme),
  element(
    "main",
    { className: "stack" },
    warnings.length > 0 && element("ul", { className: "warnings scroll" }, ...warnings),
    ...(report.regions.length > 0 ? regionViews(report) : emptyView()),
  ),
);
