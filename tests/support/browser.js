// SPDX-License-Identifier: MIT
// Lends a browser to browser.py: a line of JSON in, a line of JSON out.
import process from "node:process";
import { createInterface } from "node:readline";
import playwright from "playwright-core";

const [name, executablePath] = process.argv.slice(2);
// A stock Firefox cannot be put offline, but any request is a complaint.
const offline = name === "chromium" ? { offline: true } : {};
const browser = await (name === "chromium"
  ? playwright.chromium.launch({ executablePath })
  : playwright._bidiFirefox.launch({ executablePath, channel: "moz-firefox" }));
let page;
let complaints;

const commands = {
  async open(url, options) {
    await page?.context().close();
    page = await browser.newPage({ ...offline, ...options });
    complaints = [];
    page.on("console", (message) => complaints.push(`${message.type()}: ${message.text()}`));
    page.on("pageerror", (error) => complaints.push(error.stack));
    page.on("dialog", (dialog) => {
      complaints.push(`dialog: ${dialog.message()}`);
      dialog.dismiss();
    });
    page.on("request", (request) => {
      if (request.url().split("#")[0] !== url.split("#")[0] && !request.url().startsWith("data:")) {
        complaints.push(`request: ${request.url()}`);
      }
    });
    await page.goto(url);
  },
  complaints: () => complaints,
  page: (method, ...values) => page[method](...values),
  locator: (selector, method, ...values) => page.locator(selector)[method](...values),
  keyboard: (method, ...values) => page.keyboard[method](...values),
  mouse: (method, ...values) => page.mouse[method](...values),
  async reload() {
    await page.reload();
  },
  /** Each step has the places of the fingers that are down. Chromium only. */
  async touch(...steps) {
    const session = await page.context().newCDPSession(page);
    for (const [index, fingers] of [...steps, []].entries()) {
      await session.send("Input.dispatchTouchEvent", {
        type: index === 0 ? "touchStart" : fingers.length > 0 ? "touchMove" : "touchEnd",
        touchPoints: fingers.map(([x, y], id) => ({ x, y, id })),
      });
    }
  },
  async download(key, path) {
    const [download] = await Promise.all([page.waitForEvent("download"), page.keyboard.press(key)]);
    await download.saveAs(path);
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [command, ...values] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ result: await commands[command](...values) }));
  } catch (error) {
    console.log(JSON.stringify({ error: error.message }));
  }
}
await browser.close();
