import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";

// Each part of src/ may import only those before it.
const PARTS = [
  ...[
    "core",
    "git",
    "diff",
    "index",
    "queries",
    "syntax",
    "models",
    "sema",
    "ir",
    "analysis",
    "faults",
    "fixes",
    "rules",
    "config",
    "review",
  ],
  ...["report", "github", "app", "action", "backtest", "index.ts", "cli"],
];
const rank = (part) => PARTS.indexOf(part);

function bansFor(part) {
  const later = PARTS.slice(rank(part) + 1);
  const targets = later.map((other) => (other === "index.ts" ? "index\\.js$" : `${other}\\x2F`));
  const upwards = part === "index.ts" ? "\\.\\x2F" : "(\\.\\.\\x2F)+";
  const isAnalysis = rank("index") <= rank(part) && rank(part) <= rank("rules");
  return [
    later.length > 0 && {
      regex: `^${upwards}(${targets.join("|")})`,
      message: `Imports point one way: src/${part} may use only the stages before it.`,
    },
    rank(part) > rank("analysis") && {
      regex: "\\x2Fanalysis\\x2F(?!facts\\.js$)",
      message: "Of src/analysis, only facts.ts may be imported.",
    },
    part !== "syntax" && { regex: "^tree-sitter", message: "Only src/syntax sees tree-sitter." },
    isAnalysis && { regex: "^(node:)?child_process$", message: "The analysis starts no process." },
    isAnalysis && { regex: "^(node:)?fs($|\\x2F)", message: "The analysis reads only through a snapshot.", fs: true },
  ].filter(Boolean);
}

/** Bans static imports, `import()` and `require()` alike. */
function restrict(files, bans) {
  const selectors = bans.flatMap(({ regex, message }) => [
    { selector: `ImportExpression[source.value=/${regex}/]`, message },
    {
      selector: `CallExpression:matches([callee.name=/^require/], [callee.callee.name="createRequire"])[arguments.0.value=/${regex}/]`,
      message,
    },
  ]);
  return {
    files,
    rules: {
      "no-restricted-imports": ["error", { patterns: bans.map(({ regex, message }) => ({ regex, message })) }],
      "no-restricted-syntax": ["error", ...selectors],
    },
  };
}

export default defineConfig(
  globalIgnores(["dist/", "test/fixtures/"]),
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      eqeqeq: "error",
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }],
    },
  },
  { files: ["**/*.cjs"], rules: { "@typescript-eslint/no-require-imports": "off" } },
  {
    files: ["src/**/*.ts"],
    extends: [tseslint.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
    },
  },
  PARTS.map((part) => restrict([part.endsWith(".ts") ? `src/${part}` : `src/${part}/**`], bansFor(part))),
  restrict(
    ["src/index/cache.ts", "src/index/pages.ts"],
    bansFor("index").filter(({ fs }) => !fs),
  ),
);
