// `review` and `check` start from a script with stored bytecode, which bin/tenure.js loads.
import assert from "node:assert";
import { isAscii } from "node:buffer";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, resolve, sep } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { build } from "esbuild";

/** Every review needs this library, so it goes into the bytecode, with its licence. */
const COMMANDER_LICENCE = join(dirname(createRequire(import.meta.url).resolve("commander")), "LICENSE");

export async function buildQuickStart(common, dependencies) {
  const libraries = dependencies.filter((name) => name !== "commander");
  const options = (plugin) => ({
    ...common,
    format: "cjs",
    // Less to read and to run. Names stay, so that a stack trace still says something.
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 200,
    packages: "bundle",
    external: ["../app/*", "./backtest.js", "./fixes.cjs", ...libraries],
    supported: { "dynamic-import": false },
    plugins: [plugin, ...common.plugins],
  });

  // The fixes are a fifth of the code, and few reviews need them. They lie apart, and are lent the modules they import.
  const lent = new Set();
  await build({
    ...options(borrowing(lent)),
    entryPoints: ["src/fixes/fix-cases.ts"],
    outfile: "dist/fixes.cjs",
    banner: { js: 'module.exports = function (require) { "use strict"; const module = {};' },
    footer: { js: "return module.exports; }" },
  });

  await build({
    ...options(lending(lent)),
    entryPoints: ["src/cli/main.ts"],
    outfile: "dist/quick.cjs",
    define: { "import.meta.url": "scriptPath" },
    banner: { js: '(function (require, scriptPath) { "use strict";' },
    footer: { js: `})\n/* commander\n${readFileSync(COMMANDER_LICENCE, "utf8")}*/` },
  });
  writeFileSync("dist/quick.bytecode", bytecodeOf("dist/quick.cjs"));
}

/** Leaves out the modules of the other folders, and notes them in `lent`. */
function borrowing(lent) {
  const setup = (bundler) =>
    bundler.onResolve({ filter: /^\.\.\// }, ({ path, resolveDir }) => {
      const name = relative("src", resolve(resolveDir, path)).replaceAll(sep, "/");
      if (name.startsWith("fixes/")) return undefined;
      lent.add(name);
      return { path: name, external: true };
    });
  return { name: "borrowing", setup };
}

/** Puts a module that loads the fixes in the place of their entry point. */
function lending(lent) {
  const contents = [
    ...[...lent].map((name, at) => `import * as lent${at} from "../${name}";`),
    `const lent = { ${[...lent].map((name, at) => `"${name}": lent${at}`).join()} };`,
    'export const { fixCases } = require("./fixes.cjs")((name) => lent[name] ?? require(name));',
  ].join("\n");
  const setup = (bundler) => bundler.onLoad({ filter: /fixes[\\/]fix-cases\.ts$/ }, () => ({ contents }));
  return { name: "lending", setup };
}

function bytecodeOf(filename) {
  assert(isAscii(readFileSync(filename)), "The script is read as Latin-1, which is faster, so it must be ASCII");
  // Otherwise V8 compiles each function only when it is first called, and the cache would hold next to nothing.
  setFlagsFromString("--no-lazy");
  const script = new Script(readFileSync(filename, "latin1"), { filename });
  setFlagsFromString("--lazy");
  return script.createCachedData();
}
