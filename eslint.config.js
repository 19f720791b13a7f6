import { posix } from "node:path";
import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";

// Each part of src/ may import only those before it.
const PARTS = [
  ...["base/core", "base/git", "base/diff", "queries"],
  ...["frontend/index", "frontend/syntax", "frontend/sema", "frontend/ir"],
  ...["analysis", "faults", "fixes", "rules", "review/config", "review"],
  ...["hosts/report", "hosts/github", "hosts/app", "hosts/action", "hosts/backtest", "hosts/cli"],
];
const rank = (part) => PARTS.indexOf(part);

/** Matches the specifiers that lead from a file of `part` into `other`. */
function towards(part, other) {
  const way = posix.relative(part, other);
  return way === ".." ? "^\\.\\./(?!\\.\\./)" : `^(\\.\\./)*${way.replaceAll(".", "\\.")}/`;
}

const ONLY_FACTS = { regex: "/analysis/(?!facts\\.js$)", message: "Of src/analysis, only facts.ts may be imported." };
const NO_FILES = { regex: "^(node:)?fs($|/)", message: "The analysis reads only through a snapshot." };
const NO_PROCESS = { regex: "^(node:)?child_process$", message: "The analysis starts no process." };
const NO_TREE_SITTER = { regex: "^(web-)?tree-sitter", message: "Only src/frontend/syntax sees tree-sitter." };
const NO_OTHER_RULE = {
  regex: "^\\.\\./(list\\.js$|find-faults\\.js$|[\\w-]+/)",
  message: "A rule knows no other rule. What rules share lies beside their folders, in src/faults or in src/fixes.",
};

function bansFor(part) {
  const later = PARTS.slice(rank(part) + 1).map((other) => towards(part, other));
  const isAnalysis = rank("queries") <= rank(part) && rank(part) <= rank("rules");
  return [
    {
      regex: [...later, "^(\\.\\./)+index\\.js$"].join("|"),
      message: `Imports point one way: src/${part} may use only the parts before it.`,
    },
    ...(part === "analysis" ? [] : [ONLY_FACTS]),
    ...(part === "frontend/syntax" ? [] : [NO_TREE_SITTER]),
    ...(isAnalysis ? [NO_PROCESS, NO_FILES] : []),
  ];
}

/** Bans static imports, `import()` and `require()` alike. */
function restrict(files, bans) {
  const selectors = bans.flatMap(({ regex, message }) => {
    // A selector's pattern ends at its first slash.
    const pattern = `/${regex.replaceAll("/", "\\x2F")}/`;
    return [
      { selector: `ImportExpression[source.value=${pattern}]`, message },
      {
        selector: `CallExpression:matches([callee.name=/^require/], [callee.callee.name="createRequire"])[arguments.0.value=${pattern}]`,
        message,
      },
    ];
  });
  return {
    files,
    rules: {
      "no-restricted-imports": ["error", { patterns: bans }],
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
  // The last entry that matches a file holds, so a folder comes before the parts inside it.
  PARTS.toSorted().map((part) => restrict([`src/${part}/**`], bansFor(part))),
  restrict(["src/index.ts"], [ONLY_FACTS, NO_TREE_SITTER]),
  restrict(["src/rules/*/**/*.ts"], [...bansFor("rules"), NO_OTHER_RULE]),
  restrict(
    ["src/frontend/syntax/parser-runtime.ts"],
    bansFor("frontend/syntax").filter((ban) => ban !== NO_FILES),
  ),
  restrict(
    ["src/frontend/index/cache.ts", "src/frontend/index/pages.ts"],
    bansFor("frontend/index").filter((ban) => ban !== NO_FILES),
  ),
);
