import { beforeAll, expect, test } from "@jest/globals";
import type { Finding } from "../../src/index.js";
import { generate } from "../../tools/heap/generate.js";
import { isFalseAlarm, judge, type Verdict } from "../../tools/heap/judge.js";
import { fileOf, sourceOf, textOf, type HeapProgram } from "../../tools/heap/program.js";
import { seededRandom } from "../../tools/load/random.js";
import { checkFiles, folderOf } from "../analysis/scratch.js";
import {
  callUnknownCode,
  copyPointers,
  extractFunction,
  renameCallees,
  swapArms,
  type Restructuring,
} from "./restructurings.js";

const seed = process.env.PROPERTY_SEED ?? "1";
const scale = Number(process.env.PROPERTY_SCALE ?? 1);
const programs = generate(seed, 60 * scale);
let verdicts: Verdict[];

beforeAll(async () => {
  verdicts = await judge(programs, folderOf());
}, 300_000 * scale);

test("no program that runs clean on every path draws a finding", () => {
  expect(verdicts.filter(({ isSkipped }) => isSkipped)).toEqual([]);
  expect(verdicts.filter(isFalseAlarm).map(({ program }) => sourceOf(program))).toEqual([]);
});

test.each([false, true])("most faults that AddressSanitizer shows are found (across a call: %s)", (crossesCall) => {
  const faulty = verdicts.filter(({ program }) => program.fault?.crossesCall === crossesCall);
  expect(faulty).toHaveLength(programs.length / 4);
  expect(faulty.filter(({ isFound }) => isFound).length).toBeGreaterThan(faulty.length / 2);
});

const rulesOf = (findings: Finding[]) => findings.map(({ rule }) => rule).sort();

/** For each program, the rules that it breaks before and after the edit. */
async function outcomesOf(restructure: Restructuring, subjects: Verdict[]) {
  const edit = (program: HeapProgram) => sourceOf(restructure(program, seededRandom(`${seed} ${program.name}`)));
  const files = Object.fromEntries(subjects.map(({ program }) => [fileOf(program), edit(program)]));
  const edited = subjects.filter(({ program }) => files[fileOf(program)] !== sourceOf(program));
  expect(edited.length).toBeGreaterThan(subjects.length / 2);
  const report = await checkFiles(files);
  expect(report.coverage.skipped).toEqual([]);
  return edited.map(({ program, findings }) => ({
    source: files[fileOf(program)],
    before: rulesOf(findings),
    after: rulesOf(report.findings.filter(({ path }) => path === fileOf(program))),
  }));
}

test.each([
  ["swapping the arms of an if", swapArms],
  ["renaming the callees, misleadingly too", renameCallees],
  ["adding copies of pointers", copyPointers],
])("%s changes no finding", async (_, restructure) => {
  const outcomes = await outcomesOf(restructure, verdicts);
  expect(outcomes.filter(({ before, after }) => before.join() !== after.join())).toEqual([]);
});

test("moving statements into a function of their own changes no finding", async () => {
  // Apart from the store that decides its case, a call of `poll` may free its argument, and is rightly reported.
  const subjects = verdicts.filter(({ program }) => !program.callees.some(({ name }) => name.endsWith("_poll")));
  const outcomes = await outcomesOf(extractFunction, subjects);
  // A leak is reported once for each way out, and each function has its own.
  const distinct = (rules: string[]) => [...new Set(rules)].join();
  expect(outcomes.filter(({ before, after }) => distinct(before) !== distinct(after))).toEqual([]);
});

test("a call to unknown code hides no use of a released local", async () => {
  // Unknown code may well refill a global, or a field of what it is given.
  const isLocal = ({ root, callees }: HeapProgram) =>
    [root, ...callees].every((routine) => !/\$current|p\d+->child/.test(textOf(routine)));
  const subjects = verdicts.filter(({ program, truth, isFound }) => isFound && truth !== "leak" && isLocal(program));
  const outcomes = await outcomesOf(callUnknownCode, subjects);
  expect(outcomes.filter(({ after }) => after.every((rule) => rule === "leak"))).toEqual([]);
});
