/** A small repository in which each file has several versions, so that one edit can alter what others mean. */

export type EditKind = "callee" | "macro" | "type" | "include" | "namesake" | "deletion";

interface Edit {
  kind: EditKind;
  path: string;
  /** Undefined removes the file. */
  text: string | undefined;
}

const MODULES = [0, 1, 2];

const SINKS = [
  "free(p); return 0;",
  "return p[0];",
  "if (mode == 2) { free(p); return -1; } return 0;",
  "kept = p; return 0;",
  "RELEASE(p); return 0;",
  "return sink_NEXT(p, mode);",
  "return mode == limit ? sink_NEXT(p, limit) : p[0];",
];

const library = (module: number, sink: string) => `#include "config.h"
static char *kept;
int sink_${module}(char *p, int mode) { ${sink.replace("NEXT", String((module + 1) % MODULES.length))} }
char *make_${module}(void) { return malloc(SIZE); }
`;

/** Long enough that the limit on depth cuts it short for some callers and not for others. */
const RELAYS = Array.from(
  { length: 8 },
  (_, at) => `int relay_${at}(char *p) { return ${at === 0 ? "sink_0(p, 2)" : `relay_${at - 1}(p)`}; }`,
).join("\n");

const user = (module: number) => `#include "config.h"
#include "platform.h"
int use_${module}(int mode) { char *p = make_${module}(); if (!p) return 0; sink_${module}(p, mode); return p[1]; }
int far_${module}(void) { char *p = malloc(4); if (!p) return 0; relay_${3 * module + 1}(p); return p[1]; }
int twice_${module}(int mode) { char *p = malloc(4); RELEASE(p); if (mode == limit) free(p); return 0; }
int local_${module}(void) { char *p = malloc(4); if (!p) return 0; drop(p); return p[0]; }
`;

const HOLDER = `#include "types.h"
#include "config.h"
void Box::fill() { item = new Item; }
void hold() { Handle handle(new Item); }
int peek() { Item *item = new Item; { Box box; box.item = item; } return item->count; }
void slice() { Item *item = new Special; auto end = [item] { delete item; RELEASE(item); }; end(); }
`;

const types = (handle: string, box: string, bases = "") => `struct Item ${bases} { int count; };
struct Special : Item { ~Special(); std::string name; };
typedef ${handle} Handle;
struct Box { Item *item; void fill(); ${box} };
`;

const VERSIONS: [EditKind, string, (string | undefined)[]][] = [
  ...MODULES.map((module): (typeof VERSIONS)[number] => [
    "callee",
    `lib/module_${module}.c`,
    SINKS.map((sink) => library(module, sink)),
  ]),
  [
    "macro",
    "config.h",
    ["free(p)", "((void)(p))", "sink_1(p, 2)"].flatMap((release) =>
      ["enum { limit = 2 };", "extern int limit;"].map(
        (limit) => `#define SIZE 8\n#define RELEASE(p) ${release}\n${limit}\n`,
      ),
    ),
  ],
  [
    "type",
    "types.h",
    [
      types("Item *", ""),
      types("Item *", "~Box() {}"),
      types("std::unique_ptr<Item>", "~Box() { delete item; }"),
      types("Item *", "~Box() { delete item; }", ": Special"),
    ],
  ],
  ["include", "platform.h", ['#include "posix/os.h"\n', '#include "bare/os.h"\n', "\n"]],
  ["include", "posix/os.h", ["#define drop(p) free(p)\n"]],
  ["include", "bare/os.h", ["#define drop(p) ((void)(p))\n"]],
  [
    "namesake",
    "app/extra.c",
    [
      undefined,
      "static int sink_0(char *p, int mode) { return 0; }\n",
      "int sink_1(char *p, int mode) { return 0; }\nchar *make_2(void) { return 0; }\n",
      "void drop(char *p) { free(p); }\nint relay_0(char *p) { return 0; }\n",
    ],
  ],
];

export const FIRST_FILES = new Map<string, string | undefined>([
  ...VERSIONS.map(([, path, [text]]) => [path, text] as const),
  ...MODULES.map((module) => [`app/user_${module}.c`, user(module)] as const),
  ["lib/relays.c", RELAYS],
  ["app/holder.cc", HOLDER],
]);

export const EDITS: Edit[] = VERSIONS.flatMap(([kind, path, texts]) => [
  ...texts.map((text) => ({ kind, path, text })),
  { kind: "deletion" as const, path, text: undefined },
]);
