/** A bug that one function sets off costs that function, or only its fix. */
import { afterEach, expect, jest, test } from "@jest/globals";
import { UsageError } from "../../src/base/core/errors.js";
import { FrontEnd } from "../../src/frontend/sema/front-end.js";
import { Revision } from "../../src/review/revision.js";
import { leaky } from "./samples.js";
import { checkFiles, reviewFiles } from "./scratch.js";

const files = { "a.c": leaky("first") + leaky("cursed") + leaky("last") };
const skip = { path: "a.c", line: 7, endLine: 12, function: "cursed" };

afterEach(() => void jest.restoreAllMocks());

function failIn(prototype, method: string, isCursed, error: Error = new TypeError("boom\nsecond line")) {
  const real = prototype[method];
  jest.spyOn(prototype, method).mockImplementation(function (...args) {
    if (isCursed(...args)) throw error;
    return real.apply(this, args);
  });
}

const isCursed = ({ name }) => name === "cursed";
const commands = [
  ["review", () => reviewFiles({}, files)],
  ["check", () => checkFiles(files)],
] as const;

test.each(
  commands.flatMap(([name, run]) => [
    [name, "parsing", run, FrontEnd.prototype, "syntax"],
    [name, "the analysis and the rules", run, Revision.prototype, "examine"],
  ]),
)("%s goes on after an exception in %s", async (_, __, run, prototype, method) => {
  failIn(prototype, method, isCursed);
  const { findings, coverage } = await run();
  expect(findings.map((finding) => finding.function)).toEqual(["first", "last"]);
  expect(coverage).toEqual({
    functions: 3,
    analyzed: 2,
    skipped: [{ ...skip, reason: "internal error: TypeError: boom" }],
  });
});

test.each(commands)("%s keeps the finding and the other fixes after an exception in a fix", async (_, run) => {
  // A fix is proved on the rewritten file.
  failIn(Revision.prototype, "withFiles", (contents) => !contents.get("a.c").includes(leaky("cursed")));
  const { findings, coverage } = await run();
  expect(findings.map(({ fix }) => fix !== null)).toEqual([true, false, true]);
  expect(coverage.skipped).toEqual([{ ...skip, reason: "no fix could be written: internal error: TypeError: boom" }]);
});

test("a failure that concerns the whole review ends it", async () => {
  failIn(FrontEnd.prototype, "syntax", isCursed, new UsageError("git was stopped"));
  await expect(reviewFiles({}, files)).rejects.toThrow("git was stopped");
});
