// Bundles each entry point into dist/.
import assert from "node:assert";
import { isAscii } from "node:buffer";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { build } from "esbuild";
import { compileOutliner } from "./compile-outliner.js";

const { dependencies, version } = JSON.parse(readFileSync("package.json", "utf8"));

const outliner = Buffer.from(await compileOutliner());

/** What would otherwise be done at every start. */
const precomputed = {
  name: "precomputed",
  setup(bundler) {
    bundler.onLoad({ filter: /report[\\/]version\.ts$/ }, () => ({ contents: `export const VERSION = "${version}";` }));
    bundler.onLoad({ filter: /outliner-binary\.ts$/ }, () => ({
      contents: `export const OUTLINER_BINARY = Buffer.from("${outliner.toString("base64")}", "base64");`,
    }));
    // V8 reads JSON several times as fast as it builds the same literal from code.
    bundler.onLoad({ filter: /\.json$/ }, ({ path }) => {
      const compact = JSON.stringify(JSON.parse(readFileSync(path, "utf8")));
      return { contents: `export default JSON.parse(${JSON.stringify(compact)});` };
    });
  },
};

const common = {
  bundle: true,
  platform: "node",
  target: "node20",
  packages: "external",
  logLevel: "warning",
  plugins: [precomputed],
};

// Splitting keeps the service's code out of the other commands' start-up.
const { metafile } = await build({
  ...common,
  entryPoints: {
    cli: "src/cli/main.ts",
    index: "src/index.ts",
    "backtest-worker": "src/backtest/worker.ts",
    analysis: "src/github/analysis-main.ts",
    action: "src/action/main.ts",
  },
  outdir: "dist",
  splitting: true,
  format: "esm",
  metafile: true,
});
for (const name of readdirSync("dist"))
  if (name.endsWith(".js") && !(`dist/${name}` in metafile.outputs)) rmSync(`dist/${name}`);
// For the tests and tools that run the source.
writeFileSync("dist/outliner.wasm", outliner);

// Every review needs these, so they go into its bytecode, with their licences.
const ALWAYS_LOADED = ["commander"];
const licences = ALWAYS_LOADED.map((name) => {
  const path = join(dirname(createRequire(import.meta.url).resolve(name)), "LICENSE");
  return `/* ${name}\n${readFileSync(path, "utf8")}*/`;
});

// `review` and `check` also get one script with its bytecode, which bin/tenure.js starts from.
await build({
  ...common,
  entryPoints: ["src/cli/main.ts"],
  outfile: "dist/quick.cjs",
  format: "cjs",
  // Less to read and to run. Names stay, so that a stack trace still says something.
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  packages: "bundle",
  external: ["../app/*", "./backtest.js", ...Object.keys(dependencies).filter((name) => !ALWAYS_LOADED.includes(name))],
  supported: { "dynamic-import": false },
  define: { "import.meta.url": "scriptPath" },
  banner: { js: '(function (require, scriptPath) { "use strict";' },
  footer: { js: ["})", ...licences].join("\n") },
});
assert(isAscii(readFileSync("dist/quick.cjs")), "The script is read as Latin-1, which is faster, so it must be ASCII");
// Otherwise V8 compiles each function only when it is first called, and the cache would hold next to nothing.
setFlagsFromString("--no-lazy");
const script = new Script(readFileSync("dist/quick.cjs", "latin1"), { filename: "dist/quick.cjs" });
setFlagsFromString("--lazy");
writeFileSync("dist/quick.bytecode", script.createCachedData());
