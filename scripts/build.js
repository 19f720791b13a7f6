// Bundles each entry point into dist/.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";
import { installGrammars } from "./grammars.js";

const { version } = JSON.parse(readFileSync("package.json", "utf8"));

/** The source finds its version and the grammars by paths that do not hold in dist/. */
const relocated = {
  name: "relocated",
  setup(bundler) {
    bundler.onLoad({ filter: /report[\\/]version\.ts$/ }, () => ({ contents: `export const VERSION = "${version}";` }));
    bundler.onLoad({ filter: /syntax[\\/]grammar-file\.ts$/ }, () => ({
      contents: "export const grammarFile = (name) => new URL(`./grammars/${name}.wasm`, import.meta.url);",
    }));
  },
};

/** A library's rows stay text until something asks for them, so a review pays only for the libraries that it meets. */
const lazyRows = {
  name: "lazy-rows",
  setup(bundler) {
    bundler.onLoad({ filter: /models[\\/]data[\\/].*\.json$/ }, ({ path }) => {
      const { functions, borrowers, ...head } = JSON.parse(readFileSync(path, "utf8"));
      const text = JSON.stringify(JSON.stringify({ functions, borrowers }));
      const contents = `let parsed;
        const rows = () => (parsed ??= JSON.parse(${text}));
        export default {
          ...${JSON.stringify(head)},
          get functions() { return rows().functions; },
          get borrowers() { return rows().borrowers; },
        };`;
      return { contents, loader: "js" };
    });
  },
};

const { metafile } = await build({
  entryPoints: {
    cli: "src/hosts/cli/main.ts",
    index: "src/index.ts",
    "backtest-worker": "src/hosts/backtest/worker.ts",
    analysis: "src/hosts/github/analysis-main.ts",
    thread: "src/review/thread-main.ts",
    action: "src/hosts/action/main.ts",
  },
  bundle: true,
  platform: "node",
  target: "node20",
  packages: "external",
  logLevel: "warning",
  plugins: [lazyRows, relocated],
  outdir: "dist",
  // Keeps the service's code out of the other commands' start-up.
  splitting: true,
  format: "esm",
  metafile: true,
});
for (const entry of readdirSync("dist", { withFileTypes: true }))
  if (entry.isFile() && !(`dist/${entry.name}` in metafile.outputs)) rmSync(`dist/${entry.name}`);

mkdirSync("dist/grammars", { recursive: true });
for (const name of installGrammars()) {
  copyFileSync(`node_modules/${name}/${name}.wasm`, `dist/grammars/${name}.wasm`);
  copyFileSync(`node_modules/${name}/LICENSE`, `dist/grammars/${name}.LICENSE`);
}
