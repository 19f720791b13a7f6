import { describe, expect, test } from "@jest/globals";
import { review } from "../../src/review/review.js";
import { ENV, Project } from "./project.js";
import { LEAKY, MENDED, places, SOUND } from "./samples.js";

describe("a range", () => {
  // `topic` breaks b.c, and `main` has since mended a.c.
  const project = new Project({ "a.c": LEAKY, "b.c": SOUND });
  project.git(["switch", "--quiet", "--create", "topic"]);
  project.commit("Break b.c", { "b.c": LEAKY });
  project.git(["switch", "--quiet", "main"]);
  project.commit("Wait... mend a.c", { "a.c": MENDED });
  const reviewOf = (base: string, more = {}) =>
    review({ repo: project.root, base, cacheDir: ENV.TENURE_CACHE_DIR, ...more });

  test.each([
    ["main...topic", ["leak b.c:7"]],
    ["...topic", ["leak b.c:7"]],
    ["main..topic", ["leak a.c:7", "leak b.c:7"]],
    ["topic...", []],
    ["HEAD^{/Wait...}", []],
  ])("%s means what it does to git diff", async (range, expected) => {
    expect(places((await reviewOf(range)).report)).toEqual(expected);
  });

  test.each([
    ["main...topic", { head: "main" }, "leave out --head"],
    ["main..topic", { staged: true }, "leave out --staged"],
    ["main...nowhere", {}, "unknown revision: nowhere"],
  ])("%s with %j is refused", (range, more, cause) => expect(reviewOf(range, more)).rejects.toThrow(cause));

  test("cannot be fixed in the working tree", () => {
    expect(project.tenure("review", "--base", "main...topic", "--fix")).toMatchObject({ status: 2, stdout: "" });
  });
});

describe("with a leak in the working tree", () => {
  const project = new Project({ "a.c": SOUND, ".github/tenure.yml": "failOn: never\nrules: { leak: warning }" });
  project.write({ "a.c": LEAKY, "soft.yml": "rules: { leak: note }\nexclued: []" });

  test.each([
    ["review", 1],
    ["review --fail-on error", 0],
    ["check a.c --fail-on never", 0],
    ["check a.c --config soft.yml", 0],
    ["review --config soft.yml --fail-on note", 1],
    ["review --config .", 2],
  ])("%s exits with %d", (command, status) => expect(project.tenure(...command.split(" ")).status).toBe(status));

  test("a format that has room for findings only leaves the rest on standard error", () => {
    const { stdout, stderr } = project.tenure("review", "--config", "soft.yml", "--format", "gitlab");
    expect(JSON.parse(stdout)).toMatchObject([{ check_name: "leak", severity: "info" }]);
    expect(stderr).toMatch(/^soft\.yml:2: configuration: .*\n1 note\./);
  });

  test("explain shows the IR only when asked, and also takes a rule", () => {
    const shown = ["a.c:7", "a.c:7 --ir", "leak"].map((args) => project.tenure("explain", ...args.split(" ")).stdout);
    expect(shown.map((text) => text.includes("\nIR:\n"))).toEqual([false, true, false]);
    expect(shown[2]).toMatch(/^leak \(warning\): [^]*## What it finds/);
  });
});
