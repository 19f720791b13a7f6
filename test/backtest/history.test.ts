import { expect, test } from "@jest/globals";
import { readHistory } from "../../src/hosts/backtest/history.js";
import { Project } from "../cli/project.js";

const project = new Project({ "a.c": "1" }, "2024-01-01T12:00:00Z");
const start = project.git(["rev-parse", "HEAD"]);
const first = project.commit("Café", { "a.c": "2", "src/Ü b.CPP": "1", "notes.md": "1" }, "2024-02-01T12:00:00+02:00");
project.commit("Prose only", { "notes.md": "2" }, "2024-03-01T12:00:00Z");
project.git(["switch", "--quiet", "--create", "topic"]);
project.commit("Half", { "b.cu": "1" }, "2024-04-01T12:00:00Z");
project.commit("Other half", { "c.h": "1" }, "2024-04-02T12:00:00Z");
project.git(["switch", "--quiet", "main"]);
project.git(["merge", "--quiet", "--no-ff", "-m", "Merge", "topic"], { GIT_COMMITTER_DATE: "2024-05-01T12:00:00Z" });
project.write({ "a.c": "3" });
project.git(["commit", "--quiet", "--all", "--allow-empty-message", "-m", ""]);

const subjects = (range) => readHistory(project.root, { head: "HEAD", ...range }).map(({ commit }) => commit.subject);

test("the main line's changes to source are listed oldest first, with a merge as one change", () => {
  const history = readHistory(project.root, { head: "HEAD" });
  expect(history.map(({ paths }) => paths)).toEqual([["a.c", "src/Ü b.CPP"], ["b.cu", "c.h"], ["a.c"]]);
  expect(history[0]).toMatchObject({
    commit: { id: first, date: "2024-02-01T12:00:00+02:00", subject: "Café" },
    parent: start,
  });
});

test("a range ends at a count, a day or a revision", () => {
  expect(subjects({ last: 2 })).toEqual(["Merge", ""]);
  expect(subjects({ since: "2024-03-15" })).toEqual(["Merge", ""]);
  expect(subjects({ head: "topic", last: 3 })).toEqual(["Café", "Half", "Other half"]);
});
