/** What Tenure does differently on Windows, as far as another system can show it. */
import { expect, jest, test } from "@jest/globals";
import * as childProcess from "node:child_process";
import { findOnWindows } from "../../src/base/git/program.js";
import { Project } from "./project.js";

test("git is looked for on PATH, and never in the current folder", () => {
  const path = '.;;tools;C:\\Windows;"C:\\Program Files\\Git\\cmd"';
  const exists = (file: string) => !file.startsWith("C:\\Windows");
  expect(findOnWindows(path, exists)).toBe("C:\\Program Files\\Git\\cmd\\git.exe");
  expect(() => findOnWindows(".;C:\\Windows", exists)).toThrow("install it, and put it on PATH");
});

test("objects are read through pipes that have no descriptor", async () => {
  const hideDescriptors = (...args: Parameters<typeof childProcess.spawn>) => {
    const child = childProcess.spawn(...args);
    for (const stream of [child.stdin, child.stdout]) Object.defineProperty(stream!["_handle"], "fd", { value: -1 });
    return child;
  };
  jest.unstable_mockModule("node:child_process", () => ({ ...childProcess, spawn: hideDescriptors }));
  const { Repository } = await import("../../src/base/git/repository.js");
  const files = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`f${n}.c`, `int f${n};\n`]));
  const repository = new Repository(new Project(files).root);
  try {
    const snapshot = repository.snapshot(repository.treeOf("HEAD"));
    const read = {};
    snapshot.readEach(snapshot.list(), ({ path }, bytes) => void (read[path] = bytes?.toString()));
    expect(read).toEqual(files);
    expect(repository.readPath(snapshot.id!, "absent.c")).toBeUndefined();
    expect(repository.readPath(snapshot.id!, "f7.c")?.toString()).toBe("int f7;\n");
  } finally {
    repository.close();
  }
});
