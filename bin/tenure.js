#!/usr/bin/env node
// CommonJS, which starts sooner than a module does.
const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { Script } = require("node:vm");

/** Compiling would take longer than a small review. A Node that the bytecode does not fit compiles the source instead. */
function loadScript(name, lent = {}) {
  const filename = join(__dirname, `../dist/${name}.cjs`);
  const cachedData = readFileSync(join(__dirname, `../dist/${name}.bytecode`));
  const run = new Script(readFileSync(filename, "latin1"), { filename, cachedData }).runInThisContext();
  const loaded = {};
  run(loaded, (id) => lent[id] ?? require(id), filename, loadScript);
  return loaded.exports;
}

if (["review", "check"].includes(process.argv[2])) loadScript("quick");
else import("../dist/cli.js");
