// Bundles each entry point into dist/.
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";

const { version } = JSON.parse(readFileSync("package.json", "utf8"));

/** The source reads its version from package.json, by a path that does not hold in dist/. */
const inlinedVersion = {
  name: "inlined-version",
  setup(bundler) {
    bundler.onLoad({ filter: /report[\\/]version\.ts$/ }, () => ({ contents: `export const VERSION = "${version}";` }));
  },
};

const { metafile } = await build({
  entryPoints: {
    cli: "src/hosts/cli/main.ts",
    index: "src/index.ts",
    "backtest-worker": "src/hosts/backtest/worker.ts",
    analysis: "src/hosts/github/analysis-main.ts",
    action: "src/hosts/action/main.ts",
  },
  bundle: true,
  platform: "node",
  target: "node20",
  packages: "external",
  logLevel: "warning",
  plugins: [inlinedVersion],
  outdir: "dist",
  // Keeps the service's code out of the other commands' start-up.
  splitting: true,
  format: "esm",
  metafile: true,
});
for (const entry of readdirSync("dist", { withFileTypes: true }))
  if (entry.isFile() && !(`dist/${entry.name}` in metafile.outputs)) rmSync(`dist/${entry.name}`);
