/** `npm run picture`: draws the comment that the App posts on the demo's pull request, for the README. */
import { escape } from "html-escaper";
import { Marked } from "marked";
import { chromium } from "playwright-core";
import { findChromium } from "./harness/chromium.js";
import { DEMO_CHANGE, SAMPLE_BASE } from "./demo/sample.js";
import { Deployment } from "./harness/deployment.js";
import { waitFor } from "./harness/wait.js";
import type { Comment } from "./stand-in/model.js";
import { StandIn } from "./stand-in/stand-in.js";

const PICTURE = "docs/comment.png";
const LINES_ABOVE = 3;

const STYLE = `
body { width: 760px; margin: 0; padding: 2px; color: #1f2328; font: 14px/1.5 "Noto Sans", sans-serif; }
code, .line, header { font: 12px/20px "DejaVu Sans Mono", monospace; }
code { padding: 2px 4px; border-radius: 6px; background: #eff1f3; }
a { color: #0969da; text-decoration: none; }
p, ol, ul { margin: 10px 0; }
sub { color: #59636e; }
.box { overflow: hidden; border: 1px solid #d1d9e0; border-radius: 6px; }
header { padding: 6px 12px; border-bottom: 1px solid #d1d9e0; background: #f6f8fa; }
.line { white-space: pre; }
.line span { display: inline-block; width: 40px; margin-right: 12px; color: #59636e; text-align: right; }
.added { background: #dafbe1; }
.removed { background: #ffebe9; }
.comment { padding: 4px 16px; border-top: 1px solid #d1d9e0; }`;

const comment = await postedComment();
const browser = await chromium.launch({ executablePath: findChromium() });
try {
  const page = await browser.newPage({ deviceScaleFactor: 2 });
  await page.setContent(render(comment));
  await page.locator("body").screenshot({ path: PICTURE });
  console.log(`Wrote ${PICTURE}.`);
} finally {
  await browser.close();
}

async function postedComment(): Promise<Comment> {
  const github = await StandIn.start();
  const app = new Deployment(github);
  try {
    await app.start();
    const pull = await (await github.createRepository(SAMPLE_BASE)).openPull(DEMO_CHANGE);
    await waitFor("the review", () => pull.checks.at(-1)?.conclusion);
    if (!pull.comments[0]) throw new Error("The App posted no comment.");
    return pull.comments[0];
  } finally {
    await app.stop("SIGTERM");
    await github.stop();
  }
}

function render({ path, body, user, original_line: last, original_start_line: start }: Comment): string {
  const [before, after] = [String(SAMPLE_BASE[path]).split("\n"), String(DEMO_CHANGE[path]).split("\n")];
  const first = start ?? last;
  const top = Math.max(1, first - LINES_ABOVE);
  const hunk = after.slice(top - 1, last).map((text, at) => row(top + at, before.includes(text) ? " " : "+", text));
  const suggestion = (text: string): string => {
    const removed = after.slice(first - 1, last).map((line, at) => row(first + at, "-", line));
    const added = text.split("\n").map((line, at) => row(first + at, "+", line));
    return `<div class="box"><header>Suggested change</header>${[...removed, ...added].join("")}</div>`;
  };
  const markdown = new Marked({ renderer: { code: ({ lang, text }) => lang === "suggestion" && suggestion(text) } });
  return `<!doctype html><style>${STYLE}</style>
<div class="box"><header>${escape(path)}</header>${hunk.join("")}
<div class="comment"><p><b>${escape(user.login)}</b></p>${markdown.parse(body, { async: false })}</div></div>`;
}

function row(line: number, sign: " " | "+" | "-", text: string): string {
  const kind = { " ": "", "+": "added", "-": "removed" }[sign];
  return `<div class="line ${kind}"><span>${line}</span>${sign} ${escape(text)}</div>`;
}
