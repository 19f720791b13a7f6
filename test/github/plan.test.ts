import { describe, expect, test } from "@jest/globals";
import { renderComment } from "../../src/hosts/github/comment.js";
import { readMarker } from "../../src/hosts/github/marker.js";
import { diffShape, place } from "../../src/hosts/github/placement.js";
import { planComments } from "../../src/hosts/github/plan.js";
import { nameOnHost } from "../../src/hosts/github/submodules.js";
import { isDismissal } from "../../src/hosts/github/threads.js";
import { makeFinding, makeReport } from "./samples.js";

function threadOn(finding, fields = {}) {
  const body = renderComment(finding, { files: { url: "" }, suggest: false });
  const lines = { path: finding.path, startLine: finding.line, endLine: finding.line };
  return { id: 1, body, marker: readMarker(body), lines, postedAt: "old", hasReplies: false, ...fields };
}

const plan = (report, threads, fates = {}) =>
  planComments({ report, fates, head: "new", files: { url: "" }, run: 2 }, threads);
const reasons = ({ rewrites }) => rewrites.map(({ why }) => why);

describe("the plan", () => {
  const finding = makeFinding();

  test("keeps the comment on the same line when a fingerprint changes", () => {
    const result = plan(makeReport([makeFinding({ fingerprint: "v2:renamed" })]), [threadOn(finding)]);
    expect([result.unsaid, reasons(result)]).toEqual([[], ["reworded"]]);
    expect(readMarker(result.rewrites[0].body)?.fingerprint).toBe("v2:renamed");
  });

  test("does not take another rule's finding on that line for the same", () => {
    const other = makeFinding({ fingerprint: "v1:other", rule: "double-free" });
    const result = plan(makeReport([other]), [threadOn(finding)], { [finding.fingerprint]: "mended" });
    expect([result.unsaid, reasons(result)]).toEqual([[other], ["mended"]]);
  });

  test.each([
    [undefined, []],
    ["mended", ["mended"]],
    ["deleted", ["mended"]],
    ["suppressed", ["suppressed"]],
  ])("answers a finding that is no longer reported and whose fate is %s with %j", (fate, expected) => {
    expect(reasons(plan(makeReport([]), [threadOn(finding)], { [finding.fingerprint]: fate }))).toEqual(expected);
  });

  test("deletes a second copy, but never one with replies", () => {
    const copies = (...replies) => replies.map((hasReplies, id) => threadOn(finding, { id, hasReplies }));
    expect(plan(makeReport([finding]), copies(false, false)).deletions).toEqual([1]);
    expect(plan(makeReport([finding]), copies(false, true)).deletions).toEqual([0]);
    expect(plan(makeReport([finding]), copies(true, true)).deletions).toEqual([]);
  });
});

describe("a comment's place", () => {
  const patch = "@@ -10,4 +10,4 @@\n ten\n-gone\n+eleven\n twelve\n thirteen\n@@ -30,1 +30,1 @@\n-old\n+thirty";
  const isInDiff = diffShape(new Map([["src/io.c", `${patch}\n\\ No newline at end of file`]]));
  const fixing = (startLine, endLine, text = "x") =>
    makeFinding({ fix: { oneClick: true, edits: [{ path: "src/io.c", startLine, endLine, text }] } as never });
  const anchor = { startLine: 12, endLine: 12, suggest: false };

  test.each([
    ["the fix's lines, when they are in a hunk", fixing(11, 13), { startLine: 11, endLine: 13, suggest: true }],
    ["the anchor, when a deleted line lies between them", fixing(10, 11), anchor],
    ["the anchor, when they span hunks", fixing(13, 30), anchor],
    ["the anchor, when the fix holds bytes that are not UTF-8", fixing(11, 11, "\uFFFD"), anchor],
  ])("is %s", (_, finding, expected) => {
    expect(place(finding, isInDiff)).toMatchObject(expected);
  });

  test("is nowhere outside GitHub's diff", () => {
    expect(place(makeFinding({ anchor: { path: "src/io.c", line: 31 } }), isInDiff)).toBeUndefined();
  });
});

test.each([
  ["https://git.example.com/a/b.git", "a/b"],
  ["https://Git.Example.com/a/b/", "a/b"],
  ["git@git.example.com:a/b.git", "a/b"],
  ["ssh://git@git.example.com/a/b", "a/b"],
  ["../b.git", "o/b"],
  ["../../a/b", "a/b"],
  ["https://git.example.com@other.example/a/b", undefined],
  ["https://git.example.com.other.example/a/b", undefined],
  ["https://git.example.com/a/b/c", undefined],
  ["https://git.example.com/a/...git", undefined],
  ["file:///a/b", undefined],
  ["--upload-pack=x", undefined],
])("the submodule URL %s names %s", (url, expected) => {
  const name = nameOnHost(url, { serverUrl: "https://git.example.com", name: { owner: "o", repo: "r" } });
  expect(name && `${name.owner}/${name.repo}`).toBe(expected);
});

test("only a reply that starts with the command dismisses", () => {
  const replies = ["/tenure dismiss", " /Tenure dismiss: pooled", "> /tenure dismiss", "/tenure dismissal"];
  expect(replies.map(isDismissal)).toEqual([true, true, false, false]);
});
