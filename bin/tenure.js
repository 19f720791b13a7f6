#!/usr/bin/env node
// CommonJS, which starts sooner than a module does.
const { readFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { join } = require("node:path");
const { Script } = require("node:vm");

if (["review", "check"].includes(process.argv[2])) {
  // Compiling would take longer than a small review. A Node that the bytecode does not fit compiles the source instead.
  const filename = join(__dirname, "../dist/quick.cjs");
  const cachedData = readFileSync(join(__dirname, "../dist/quick.bytecode"));
  const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData });
  script.runInThisContext()(createRequire(filename), filename);
} else {
  import("../dist/cli.js");
}
