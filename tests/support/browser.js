// SPDX-License-Identifier: MIT
// Lends Chromium, with no network, to browser.py: a line of JSON in, a line of JSON out.
import process from "node:process";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const browser = await chromium.launch({ executablePath: process.argv[2] });
let page;
let complaints;

const commands = {
  async open(url, options) {
    await page?.context().close();
    page = await browser.newPage({ offline: true, ...options });
    complaints = [];
    page.on("console", (message) => complaints.push(`${message.type()}: ${message.text()}`));
    page.on("pageerror", (error) => complaints.push(error.stack));
    page.on("dialog", (dialog) => {
      complaints.push(`dialog: ${dialog.message()}`);
      dialog.dismiss();
    });
    page.on("request", (request) => {
      if (request.url() !== url && !request.url().startsWith("data:")) {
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
  async screenshot(options) {
    await page.screenshot(options);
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
