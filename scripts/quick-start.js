// `review` and `check` start from a script with stored bytecode, which bin/tenure.js loads.
import assert from "node:assert";
import { isAscii } from "node:buffer";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, resolve, sep } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { build } from "esbuild";

/** A fifth of the code, which few reviews need. It is a script of its own, and is lent the modules that it imports. */
const FIXES = "src/fixes/fix-cases.ts";

/** Every review needs this library, so it goes into the bytecode, with its licence. */
const COMMANDER_LICENCE = join(dirname(createRequire(import.meta.url).resolve("commander")), "LICENSE");

export async function buildQuickStart(common, dependencies) {
  const external = ["../app/*", "./backtest.js", ...dependencies.filter((name) => name !== "commander")];
  const options = (plugin) => ({ ...common, external, plugins: [plugin, ...common.plugins] });
  const lent = new Set();
  await buildScript("fixes", FIXES, options(borrowing(lent)));
  const licence = `/* commander\n${readFileSync(COMMANDER_LICENCE, "utf8")}*/`;
  await buildScript("quick", "src/cli/main.ts", options(lending(lent)), licence);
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

/** Puts a module that loads the fixes' script in the place of their entry point. */
function lending(lent) {
  const contents = [
    ...[...lent].map((name, at) => `import * as lent${at} from "../${name}";`),
    `const lent = { ${[...lent].map((name, at) => `"${name}": lent${at}`).join()} };`,
    'export const { fixCases } = loadScript("fixes", lent);',
  ].join("\n");
  const setup = (bundler) => bundler.onLoad({ filter: /fixes[\\/]fix-cases\.ts$/ }, () => ({ contents }));
  return { name: "lending", setup };
}

async function buildScript(name, entryPoint, options, licence = "") {
  const filename = `dist/${name}.cjs`;
  await build({
    ...options,
    entryPoints: [entryPoint],
    outfile: filename,
    format: "cjs",
    // Less to read and to run. Names stay, so that a stack trace still says something.
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 200,
    packages: "bundle",
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "scriptPath" },
    banner: { js: '(function (module, require, scriptPath, loadScript) { "use strict";' },
    footer: { js: `})\n${licence}` },
  });
  assert(isAscii(readFileSync(filename)), "The script is read as Latin-1, which is faster, so it must be ASCII");
  // Otherwise V8 compiles each function only when it is first called, and the cache would hold next to nothing.
  setFlagsFromString("--no-lazy");
  const script = new Script(readFileSync(filename, "latin1"), { filename });
  setFlagsFromString("--lazy");
  writeFileSync(`dist/${name}.bytecode`, script.createCachedData());
}
