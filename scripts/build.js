// Bundles each entry point into dist/.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { compileOutliner } from "./outliner/compile.js";
import { buildQuickStart } from "./quick-start.js";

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

await buildQuickStart(common, Object.keys(dependencies));
