import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";

test("no package that must be installed has a script that could call a compiler", () => {
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  const scripted = Object.keys(packages).filter((path) => packages[path].hasInstallScript && !packages[path].optional);
  // Each of these only picks a binary that npm has already fetched, and no user's install has them.
  expect(scripted.map((path) => [path, packages[path].dev])).toEqual([
    ["node_modules/@parcel/watcher", true],
    ["node_modules/@swc/core", true],
    ["node_modules/esbuild", true],
  ]);
});
