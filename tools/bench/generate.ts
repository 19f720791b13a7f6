/** Repositories of C whose size, and the size of whose changes, can be chosen. */
import { emptyFolder, git } from "./processes.js";

export interface Shape {
  files: number;
  /** Commits after the first. Each edits the first functions of the file that follows the last one's. */
  changes: number;
  changedFunctions: number;
  /** Acquisitions, each with its exits and its release, in a changed function. */
  steps: number;
  /** How a changed function puts its steps together. */
  form: keyof typeof FORMS;
  /** The change drops a release from each function that it edits. Otherwise all the code is sound. */
  isLeaky?: boolean;
}

export const USUAL_SHAPE: Shape = { files: 300, changes: 2, changedFunctions: 4, steps: 4, form: "sequence" };
const FUNCTIONS_IN_FILE = 20;

const HEADER = `#include <stdlib.h>
#include <string.h>
#define CHECKED(call, undo) do { if ((call) < 0) { undo; return -1; } } while (0)
struct record { char *name; int size; };
static inline struct record *record_new(const char *name) {
  struct record *record = calloc(1, sizeof *record);
  if (record) record->name = strdup(name);
  return record;
}
static inline void record_free(struct record *record) {
  free(record->name);
  free(record);
}
`;

const step = (name: string, at: number): string => `  struct record *r${at} = record_new(name);
  if (!r${at}) return -1;
  CHECKED(${name}_step${at}(total), record_free(r${at}));
  for (int i = 0; i < limit; i++) {
    if (name[i] == '/') r${at}->size += i;
  }
  total += r${at}->size;
  record_free(r${at});
`;

const rung = (at: number): string => `  struct record *r${at} = record_new(name);
  if (!r${at}) goto undo${at};
`;

const FORMS = {
  sequence: (name, steps) => steps.map((at) => step(name, at)),
  switch: (name, steps) => [
    "  switch (limit) {\n",
    ...steps.map((at) => `  case ${at}: {\n${step(name, at)}  break;\n  }\n`),
    "  }\n",
  ],
  // Every object is alive at once, and each has its own way out.
  ladder: (_, steps) => [...steps.map(rung), ...steps.toReversed().map((at) => `  record_free(r${at});\nundo${at}:\n`)],
} satisfies Record<string, (name: string, steps: number[]) => string[]>;

function writeFunction(name: string, { form, steps }: Shape, version: number): string {
  const body = FORMS[form](name, [...Array(steps).keys()]).join("");
  return `int ${name}(const char *name, int limit) {\n  int total = ${version};\n${body}  return total;\n}\n`;
}

function writeFile(file: number, shape: Shape, version: number): string {
  const changed = file < shape.changes ? shape.changedFunctions : 0;
  const edit = (text: string): string =>
    shape.isLeaky && version > 0 ? text.replace(`  record_free(r${shape.steps >> 1});\n`, "") : text;
  const functions = Array.from({ length: Math.max(changed, FUNCTIONS_IN_FILE) }, (_, at) =>
    at < changed
      ? edit(writeFunction(`unit${file}_task${at}`, shape, version))
      : writeFunction(`unit${file}_task${at}`, USUAL_SHAPE, 0),
  );
  return ['#include "record.h"\n', ...functions].join("\n");
}

const commitOn = (branch: string): string =>
  `commit refs/heads/${branch}\ncommitter bench <bench@example.com> 0 +0000\ndata 0\n`;
const entry = (path: string, text: string): string => `M 100644 inline ${path}\ndata ${text.length}\n${text}\n`;

/** A bare repository with these commits on `main`. The branch `index` adds an empty header to the last but one. */
function repositoryOf(commits: string[]): string {
  const repo = emptyFolder();
  git(repo, ["init", "--quiet", "--bare", "--initial-branch=main"]);
  git(repo, ["fast-import"], commits.map((entries) => commitOn("main") + entries).join(""));
  git(repo, ["fast-import"], `${commitOn("index")}from refs/heads/main^\n${entry("empty.h", "")}`);
  return repo;
}

function unitsOf(shape: Shape, count: number, version: number): string[] {
  return Array.from({ length: count }, (_, file) => entry(`src/unit${file}.c`, writeFile(file, shape, version)));
}

export function generateRepository(shape: Shape): string {
  const first = entry("src/record.h", HEADER) + unitsOf(shape, shape.files, 0).join("");
  return repositoryOf([first, ...unitsOf(shape, shape.changes, 1)]);
}

export function repositoryAdding(path: string, text: string): string {
  return repositoryOf([entry("src/record.h", HEADER), entry(path, text)]);
}

export function checkOut(repo: string): string {
  const folder = emptyFolder();
  git(folder, ["clone", "--quiet", repo, "."]);
  return folder;
}
