import { expect, test } from "@jest/globals";
import { formatGitlab } from "../../src/hosts/report/gitlab.js";
import { formatRdjson } from "../../src/hosts/report/rdjson.js";
import { makeReport } from "../github/samples.js";
import { LEAK, SOURCES } from "./outcome.js";

const { path, line } = LEAK;
const EDIT = { path, startLine: 3, endLine: 4, text: "one\r\ntwo\r" };
const withFix = (more, finding = {}) => ({
  ...LEAK,
  ...finding,
  fix: { ...LEAK.fix, oneClick: true, edits: [EDIT], ...more },
});
const diagnosticsOf = (findings, sources = SOURCES) =>
  JSON.parse(formatRdjson(makeReport(findings), sources)).diagnostics;

test("GitLab gets an array with just the fields that it reads", () => {
  expect(JSON.parse(formatGitlab(makeReport([])))).toEqual([]);
  expect(JSON.parse(formatGitlab(makeReport([{ ...LEAK, level: "error", anchor: { path: "b.h", line: 9 } }])))).toEqual(
    [
      {
        description: `${LEAK.message} The fault is at ${path}:${line}.`,
        check_name: "leak",
        fingerprint: LEAK.fingerprint,
        severity: "critical",
        location: { path: "b.h", lines: { begin: 9 } },
      },
    ],
  );
});

test("reviewdog gets the rule, the trace, and the fix as a suggestion of whole lines", () => {
  const [diagnostic] = diagnosticsOf([withFix({}, { anchor: { path, line } })]);
  expect(diagnostic).toMatchObject({
    message: LEAK.message,
    location: { path, range: { start: { line } } },
    severity: "WARNING",
    code: { value: "leak" },
    suggestions: [{ range: { start: { line: 3 }, end: { line: 4 } }, text: "one\ntwo" }],
  });
  expect(diagnostic.related_locations.map(({ message }) => message)).toEqual(
    [...LEAK.trace, ...LEAK.evidence].map(({ note }) => note),
  );
});

test.each([
  [
    "is half of a fix",
    withFix({ edits: [EDIT, { ...EDIT, startLine: 9, endLine: 9 }] }, { anchor: undefined }),
    SOURCES,
  ],
  ["belongs in another file", withFix({ edits: [{ ...EDIT, path: "b.h" }] }), SOURCES],
  ["lies outside the diff", withFix({ oneClick: false }), SOURCES],
  ["would recode the file", withFix({}, { anchor: undefined }), new Map([[path, Buffer.from([0xe9])]])],
])("reviewdog gets no suggestion that %s", (_, finding, sources) => {
  expect(diagnosticsOf([finding], sources)[0].suggestions).toEqual([]);
});

test("a fix that two findings share is suggested once", () => {
  const finding = withFix({ oneClick: false }, { anchor: undefined });
  expect(diagnosticsOf([finding, finding]).map(({ suggestions }) => suggestions.length)).toEqual([1, 0]);
});
