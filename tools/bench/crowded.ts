/** Files with very many of one thing. */

const many = (count: number, text: (at: number) => string): string =>
  Array.from({ length: count }, (_, at) => text(at)).join("");

const task = (parameters: string, body: string): string =>
  `#include <stdlib.h>\nvoid show(const char *text);\nint task(${parameters}) {\n${body}  return 0;\n}\n`;

export interface Crowd {
  title: string;
  path: string;
  /** The smaller size. */
  count: number;
  write(count: number): string;
  /** Each of them draws a finding with a fix. Otherwise the code is sound. */
  isLeaky?: boolean;
}

export const CROWDS: Crowd[] = [
  {
    title: "leaks in one function",
    path: "leaks.c",
    count: 20,
    isLeaky: true,
    write: (count) =>
      task(
        "int n",
        many(
          count,
          (at) => `  char *p${at} = malloc(n);\n  if (!p${at}) return -1;\n  if (rand()) return -2;\n  free(p${at});\n`,
        ),
      ),
  },
  {
    title: "overloads, each with a caller",
    path: "overloads.cc",
    count: 300,
    write: (count) =>
      many(
        count,
        (at) => `struct T${at} { int value; };
void put(T${at} *item) { item->value = ${at}; }
void call${at}() { T${at} *item = new T${at}; put(item); delete item; }\n`,
      ),
  },
  {
    title: "objects in one function",
    path: "objects.c",
    count: 200,
    write: (count) =>
      task(
        "int n",
        many(count, (at) => `  char *p${at} = malloc(n);\n  show(p${at});\n`) +
          many(count, (at) => `  free(p${at});\n`),
      ),
  },
  {
    title: "fields in one function",
    path: "fields.c",
    count: 200,
    write: (count) =>
      `struct wide {\n${many(count, (at) => `  char *f${at};\n`)}};\n` +
      task(
        "struct wide *all, int n",
        many(count, (at) => `  all->f${at} = malloc(n);\n`),
      ),
  },
  {
    title: "loops in one function",
    path: "loops.c",
    count: 200,
    write: (count) =>
      task(
        "int n",
        many(
          count,
          () =>
            `  for (int i = 0; i < n; i++) {\n    char *p = malloc(n);\n    if (!p) return -1;\n    show(p);\n    free(p);\n  }\n`,
        ),
      ),
  },
];
