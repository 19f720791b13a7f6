import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { chromium } from "playwright-core";
import { renderPage } from "../../src/hosts/backtest/page.js";
import { bugTotalsOf, totalsOf } from "../../src/hosts/backtest/totals.js";
import { excerptsOf } from "../../src/hosts/report/excerpts.js";
import { findChromium } from "../../tools/harness/chromium.js";
import { emptyFolder } from "../cli/project.js";
import { LEAK, SOURCES } from "../report/outcome.js";

const executablePath = findChromium();

const commit = (digit: string, day: string, findings = []) => ({
  id: digit.repeat(40),
  date: `2024-01-${day}T00:00:00Z`,
  subject: `Change ${digit}`,
  functions: 2,
  analyzed: 2,
  findings,
});

const resultOf = (commits, { bugs = [], ...rest } = {}) => ({
  version: 1,
  repository: "sample",
  commitUrl: null,
  totals: totalsOf(commits),
  bugTotals: bugTotalsOf(bugs),
  bugs,
  commits,
  failures: [],
  ...rest,
});

const found = { ...LEAK, code: excerptsOf(LEAK, SOURCES, 2), ending: null };
const mended = { ...found, ending: { how: "mended", commit: commit("c", "16"), days: 10 } };
const HISTORY = [commit("a", "01"), commit("b", "06", [mended]), commit("c", "16", [found]), commit("d", "21")];

// CI installs a browser. Elsewhere the rest of the suite runs without one.
(executablePath ? describe : describe.skip)("the page in Chromium", () => {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: ["--disable-quic", "--disable-background-networking"] });
  });
  afterAll(() => browser.close());

  async function open(result, width = 1100) {
    const file = join(emptyFolder(), "page.html");
    writeFileSync(file, renderPage(result));
    const page = await browser.newPage({ viewport: { width, height: 600 } });
    const requests = [];
    page.on("request", (request) => requests.push(request.url()));
    await page.goto(pathToFileURL(file).href);
    return { page, requests };
  }

  test("shows the figures, the code, the trace and the fix, and loads nothing else", async () => {
    const { page, requests } = await open(resultOf(HISTORY));
    const first = page.locator("article").first();
    expect(await page.locator("dd").allInnerTexts()).toEqual(["–", "–", "2 of 4 · 50.0%", "2", "1", "10"]);
    expect(await page.locator(".state").allInnerTexts()).toEqual([
      "mended by cccccccccc after 10 days",
      "no later fix seen",
    ]);
    expect(await first.locator(".step td:last-child").allInnerTexts()).toEqual([
      "  char *buf = grab(64);",
      "    return -2;",
    ]);
    expect(await first.locator(".note").allTextContents()).toEqual([
      "1. buf is allocated.",
      "2. The function returns.",
    ]);
    expect(await first.locator(".added").allTextContents()).toEqual(["+    { free(buf);", "+      return -2; }"]);
    expect(requests).toHaveLength(1);
  });

  test("leads with the bugs that it caught and missed, and links their commits", async () => {
    const bug = { fix: commit("c", "16"), family: "leak", origin: { ...commit("b", "06"), by: "blame", days: 10 } };
    const bugs = [
      { ...bug, outcome: "missed", reasons: ["`post` may keep it."] },
      { ...bug, outcome: "caught", finding: found },
      { ...bug, outcome: "untraced", origin: undefined, reasons: ["It is too large."] },
    ];
    const { page, requests } = await open(resultOf(HISTORY, { bugs, commitUrl: "https://example.com/commit/" }));
    expect((await page.locator("dd").allInnerTexts()).slice(0, 3)).toEqual(["1 of 2", "10", "2 of 4 · 50.0%"]);
    expect((await page.getByText("Subjects and blame can mislead").boundingBox()).y).toBeLessThan(400);
    expect((await page.locator("h2").allInnerTexts()).slice(0, 2)).toEqual([
      "Bugs it would have caught (1)",
      "Bugs it would have missed (1)",
    ]);
    expect(await page.locator(".missed").innerText()).toMatch(
      /lived for 10 days[^]*going by blame[^]*post may keep it/,
    );
    expect(await page.locator(".caught a").last().getAttribute("href")).toBe(
      `https://example.com/commit/${"b".repeat(40)}`,
    );
    const step = page.locator(".caught .step").first();
    expect(await step.isVisible()).toBe(false);
    await page.locator(".caught summary").click();
    expect([await step.isVisible(), requests.length]).toEqual([true, 1]);
  });

  test("a bar spans a finding's life, and leads to it", async () => {
    const { page } = await open(resultOf(HISTORY));
    const track = await page.locator(".track").first().boundingBox();
    const bar = await page.locator(".bar.mended").boundingBox();
    expect((bar.x - track.x) / track.width).toBeCloseTo(0.25, 1);
    expect(bar.width / track.width).toBeCloseTo(0.5, 1);
    await page.locator(".bar.open").click();
    expect(await page.locator("article:target").innerText()).toContain("Introduced on 2024-01-16");
  });

  test("the repository's text stays text, and a long line does not widen a phone's page", async () => {
    const odd = `"'></td></style></title><marquee>&amp;${"x".repeat(150)}`;
    const step = { path: odd, line: 1, note: `\`${odd}\`` };
    const fix = { ...LEAK.fix, title: odd, patch: `+${odd}` };
    const finding = {
      ...LEAK,
      ...step,
      anchor: step,
      function: odd,
      message: odd,
      trace: [step],
      evidence: [step],
      fix,
    };
    const code = excerptsOf(finding, new Map([[odd, Buffer.from(odd)]]), 2);
    const origin = { ...commit("a", "01", [{ ...finding, code, ending: null }]), subject: odd };
    const bugs = [
      { fix: origin, family: "leak", outcome: "missed", origin: { ...origin, by: "blame", days: 1 }, reasons: [odd] },
    ];
    const failures = [{ ...origin, stage: "review", reason: odd }];
    const { page } = await open(resultOf([origin], { repository: odd, failures, bugs, commitUrl: odd }), 380);
    expect(await page.locator("marquee").count()).toBe(0);
    expect(await page.locator(".step td:last-child").innerText()).toBe(odd);
    expect(await page.locator("a.lane").getAttribute("title")).toBe(`${odd}:1: no later fix seen`);
    expect(await page.title()).toBe(`Tenure backtest: ${odd}`);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(380);
  });

  test("a quiet history says so", async () => {
    const { page } = await open(resultOf([commit("a", "01")]));
    expect(await page.locator("body").innerText()).toContain("Tenure would have stayed silent on every commit.");
  });
});
