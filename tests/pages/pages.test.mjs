// Opens the pages of `uphold review` and `uphold drift` in Chromium. `.ci/run pages` sets up what it needs.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";

const { chromium } = createRequire(new URL("../../editors/vscode/", import.meta.url))("playwright-core");

const MARKUP = `</td></title></svg><img src=x onerror=alert(1)><script>alert(2)</script>`;
const ODD_PATH = `a"><img src=x>.js`;
const RULES = `contract no-eval {\n  why "${MARKUP}"\n  forbid \`eval(...)\`\n}\n`;
const prices = (body) => `export function net(row) {\n  return ${body};\n}\n`;
const ORDERS = `import { net } from "./prices.js";
export function total(rows) { return rows.map((row) => net(row)); }
export function tax(row) { return net(row) / 5; }
export function refundEverythingThatTheCustomerEverPaid(row) { return -tax(row); }
export const routes = { "${MARKUP}": (row) => tax(row) };
`;

const home = mkdtempSync(path.join(tmpdir(), "uphold-pages-"));
const project = path.join(home, "project");
const env = { ...process.env, GIT_CONFIG_GLOBAL: path.join(home, "none"), GIT_CONFIG_NOSYSTEM: "1" };
let browser;
let commits = 0;

function git(...words) {
  execFileSync("git", ["-c", "user.name=t&st", "-c", "user.email=t@example.com", ...words], { cwd: project, env });
}

function commit(subject, files) {
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(path.join(project, name), text);
  }
  git("add", "-A");
  git("commit", "-q", "-m", subject, `--date=2025-01-${10 + commits++}T12:00:00Z`);
}

before(async () => {
  mkdirSync(project);
  git("init", "-q", "-b", "main");
  const orderTest = `import { total } from "./orders.js";\nit("adds up", () => expect(total([])).toEqual([]));\n`;
  commit("Start", { "rules.contract": RULES, "prices.js": prices("row.price"), "orders.js": ORDERS, "orders.test.js": orderTest });
  commit(MARKUP, {
    "prices.js": prices(`eval(row.price) /* ${MARKUP} \u202e ${"long".repeat(100)} */`),
    [ODD_PATH]: "export function lifetime() {\n  return 3600;\n}\n",
  });
  commit("Stop evaluating", { "prices.js": prices("row.price") });
  for (const name of ["a", "b", "c", "d"]) {
    commit("Take notes", { [`${name}.txt`]: name });
  }
  const commands = { review: ["review", "--head", "HEAD~5"], drift: ["drift"] };
  for (const [name, words] of Object.entries(commands)) {
    const run = spawnSync("uphold", [...words, "--format", "html"], { cwd: project, env, encoding: "utf8" });
    assert.equal(run.stderr, "", run.error);
    writeFileSync(path.join(home, `${name}.html`), run.stdout);
  }
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-background-networking"] });
});

after(async () => {
  await browser?.close();
  rmSync(home, { recursive: true });
});

/** Opens a page, and fails the test if it asks for anything or makes the browser complain. */
async function open(context, name, options = {}) {
  const page = await browser.newPage({ offline: true, viewport: { width: 1400, height: 800 }, ...options });
  const [address, surprises] = [pathToFileURL(path.join(home, `${name}.html`)).href, []];
  page.on("request", (request) => request.url() === address || surprises.push(request.url()));
  page.on("console", (message) => surprises.push(message.text()));
  context.after(() => page.close().then(() => assert.deepEqual(surprises, [])));
  await page.goto(address);
  return page;
}

/** Runs in the page: the text whose contrast with its background is below WCAG's 4.5. */
function faintTexts() {
  const luminance = (colour) => {
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = colour.match(/[\d.]+/g).map((value) => linear(value / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const behind = (element) => {
    const box = element.matches("g > text") && element.parentElement.querySelector("rect");
    const colour = box ? getComputedStyle(box).fill : getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
  };
  const hasText = (element) => [...element.childNodes].some((node) => node.data?.trim());
  return [...document.body.querySelectorAll(":not(title)")].filter(hasText).flatMap((element) => {
    const ink = getComputedStyle(element)[element.matches("text") ? "fill" : "color"];
    const ratio = luminance(ink) / luminance(behind(element));
    return Math.max(ratio, 1 / ratio) < 4.5 ? [element.outerHTML] : [];
  });
}

for (const name of ["review", "drift"]) {
  test(`${name}: text from the repository stays text`, async (context) => {
    const page = await open(context, name);
    assert.equal(await page.locator("script, img, [onerror], [src], link").count(), 0);
    const text = await page.locator("main").innerText();
    assert.ok(text.includes(MARKUP) && text.includes("t&st") && !text.includes("\u202e"), text);
  });

  test(`${name}: every link leads to a place on the page`, async (context) => {
    const page = await open(context, name);
    const links = await page.$$eval("a", (all) => all.map((link) => link.getAttribute("href")));
    const ids = await page.$$eval("[id]", (all) => all.map((element) => `#${element.id}`));
    assert.ok(links.length > 3);
    assert.deepEqual(links.filter((link) => !ids.includes(link)), []);
    assert.equal(new Set(ids).size, ids.length);
  });

  test(`${name}: it is readable in light and dark`, async (context) => {
    const backgrounds = new Set();
    for (const colorScheme of ["light", "dark"]) {
      const page = await open(context, name, { colorScheme });
      assert.deepEqual(await page.evaluate(faintTexts), [], colorScheme);
      backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    }
    assert.equal(backgrounds.size, 2);
  });

  test(`${name}: it fits a phone`, async (context) => {
    const page = await open(context, name, { viewport: { width: 390, height: 800 } });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  });
}

test("review: a finding stands under its line, and the list leads there", async (context) => {
  const page = await open(context, "review");
  await page.locator("tr", { hasText: "no-eval" }).first().locator("a").click();
  const finding = page.locator(".finding:target");
  assert.match(await finding.evaluate((it) => it.closest("tr").previousSibling.innerText), /\+\s+return eval/);
  const { y } = await finding.boundingBox();
  assert.ok(y > 0 && y < 800, `it is at ${y}`);
  assert.ok((await page.locator(".file > summary").first().innerText()).includes(ODD_PATH));
});

test("review: callers are drawn apart, with their labels inside and the untested ones marked", async (context) => {
  const page = await open(context, "review");
  const nodes = await page.$$eval(".radius[open] .graph g", (all) =>
    all.map((node) => ({
      name: node.querySelectorAll("text")[1].textContent,
      isUntested: node.matches(".bad"),
      box: node.querySelector("rect").getBoundingClientRect().toJSON(),
      right: Math.max(...[...node.querySelectorAll("text")].map((text) => text.getBoundingClientRect().right)),
    })),
  );
  assert.deepEqual(nodes.filter((node) => !node.isUntested).map((node) => node.name).sort(), ["net", "total"]);
  assert.equal(nodes.length, 5);
  for (const { name, box, right } of nodes) {
    assert.ok(right <= box.right, name);
    const meets = ({ box: it }) => it.left < box.right && box.left < it.right && it.top < box.bottom && box.top < it.bottom;
    assert.equal(nodes.filter(meets).length, 1, name);
  }
});

test("drift: the bar shows when the contract was broken, and a mark leads to its commit", async (context) => {
  const page = await open(context, "drift");
  assert.deepEqual(await page.locator(".bar rect title").allTextContents(), ["held", "violated", "held"]);
  await page.locator(".bar a.bad circle").click();
  assert.match(await page.locator("tr:target").innerText(), /broke[^]*prices\.js:2/);
});

test("drift: a mended violation does not read as a new one", async (context) => {
  const page = await open(context, "drift");
  assert.match(await page.locator("tr", { hasText: "restored" }).innerText(), /No longer so:\s+eval/);
});

for (const width of [320, 390, 720, 900, 1400]) {
  const viewport = { width, height: 800 };

  test(`drift: at ${width} px the dates do not touch`, async (context) => {
    const page = await open(context, "drift", { viewport });
    const boxes = await page.$$eval(".axis text", (all) => all.map((text) => text.getBoundingClientRect().toJSON()));
    const shown = boxes.filter((box) => box.width > 0);
    assert.ok(shown.length > 0);
    shown.slice(1).forEach((box, index) => assert.ok(box.left - shown[index].right >= 8, JSON.stringify(shown)));
  });

  test(`review: at ${width} px it has navigation, and a short path has one line`, async (context) => {
    const page = await open(context, "review", { viewport });
    await page.locator("nav a", { hasText: "Scope" }).click();
    assert.ok(await page.locator("nav .files a").first().isVisible());
    const lines = await page.$$eval(".parts td a code", (all) => all.map((code) => code.getClientRects().length));
    assert.deepEqual(lines, [1, 1]);
  });
}
