/** Each function has a real or a reported fault, and the obvious fix would change something else too. */
import { describe, expect, test } from "@jest/globals";
import { folderOf } from "../analysis/scratch.js";
import { checkFolder, reviewWorkTree } from "./support.js";

async function patchesIn(path: string, source: string) {
  const { findings } = (await checkFolder(folderOf({ [path]: source }))).report;
  expect(findings).not.toEqual([]);
  return findings.map(({ fix }) => fix?.patch ?? "").join("");
}

async function patchesBetween(base: string, head: string, path = "a.c") {
  const { findings } = (await reviewWorkTree({ [path]: base }, { [path]: head })).report;
  expect(findings).not.toEqual([]);
  return findings.map(({ fix }) => fix?.patch ?? "").join("");
}

const offersNothing = (cases: [string, string, string][]) =>
  test.each(cases)("%s", async (_, path, source) => expect(await patchesIn(path, source)).toBe(""));

describe("a guess gets no fix", () => {
  offersNothing([
    [
      "a release on another path",
      "a.c",
      `struct berth *berth_open(int number);
void berth_free(struct berth *berth);
int dock(int number) {
  struct berth *berth = berth_open(number);
  if (!berth) return -1;
  if (number > 9) return -2;
  berth_free(berth);
  return 0;
}`,
    ],
    [
      "a wrapper's result, with no releaser in sight",
      "a.c",
      `static char *padded(int size) { char *block = malloc(size + 8); if (!block) abort(); return block + 8; }
void chalk(void) { char *slate = padded(4); slate[0] = 1; }`,
    ],
    [
      "a handle whose type is not that of its object",
      "a.cc",
      `struct Pass;
struct Stub { int seat; };
Pass* Issue() { return reinterpret_cast<Pass*>(new Stub); }
void Board() { Pass* pass = Issue(); if (pass) puts("in"); }`,
    ],
  ]);
});

describe("no release while something derived lives on", () => {
  test.each([
    [
      "a descriptor that is returned",
      "a.c",
      `int tap(void) { FILE *keg = tmpfile(); if (!keg) return -1; int spout = fileno(keg); return spout; }`,
    ],
    [
      "a descriptor that a helper stores",
      "a.c",
      `static int spout;
static void fit(FILE *keg) { spout = fileno(keg); }
void tap(void) { FILE *keg = tmpfile(); if (!keg) return; fit(keg); }`,
    ],
    [
      "a lock that lasts as long as its descriptor",
      "a.c",
      `void claim(void) { int peg = open("peg", 0); if (peg < 0) return; flock(peg, 2); }`,
    ],
    [
      "a text that strtok goes on in",
      "a.c",
      `void begin(const char *all) { char *list = strdup(all); if (!list) return; strtok(list, ";"); }`,
    ],
    [
      "the end that strtol found",
      "a.c",
      `char *rest;
void skip(const char *all) { char *list = strdup(all), *end; if (!list) return; strtol(list, &end, 10); rest = end; }`,
    ],
  ])("%s is no leak at all", async (_, path, source) =>
    expect((await checkFolder(folderOf({ [path]: source }))).report.findings).toEqual([]),
  );

  offersNothing([
    [
      "a stream over the caller's descriptor",
      "a.c",
      `void hail(int line) { FILE *horn = fdopen(line, "w"); if (!horn) return; fputs("ahoy", horn); }`,
    ],
    [
      "a guard on a member",
      "a.cc",
      `struct Till { std::mutex latch; int coins; };
void Count() { Till* till = new Till; std::unique_lock<std::mutex> held(till->latch); till->coins = 0; }`,
    ],
  ]);

  test("a result that needs the descriptor is worked out first", async () =>
    expect(
      await patchesIn(
        "a.c",
        `long sip(char *cup) {
  FILE *keg = fopen("keg", "r");
  if (!keg) return -1;
  int spout = fileno(keg);
  return read(spout, cup, 1);
}`,
      ),
    ).toMatch(/result = read\(spout, cup, 1\);[^]*fclose\(keg\);/));
});

describe("no release of what may be unset, shadowed or another's", () => {
  offersNothing([
    [
      "an out-parameter that is set for some results only",
      "a.c",
      `static int draw(int size, char **out) {
  char *ink = malloc(8);
  if (!ink) abort();
  int strokes = rand();
  if (strokes > size) { free(ink); return 0; }
  *out = ink;
  return strokes;
}
int sketch(int size) {
  char *ink;
  int strokes = draw(size, &ink);
  if (strokes < 1) return 0;
  free(ink);
  return strokes;
}`,
    ],
    [
      "a pointer that an inner variable hides",
      "a.c",
      `int stir(int turns) {
  char *bowl = malloc(8);
  if (turns) { char *bowl = strdup("x"); int first = bowl[0]; free(bowl); bowl = NULL; return first; }
  free(bowl);
  return 0;
}`,
    ],
    [
      "a releaser that a parameter hides",
      "a.c",
      `int shut(int close) { int door = open("door", 0); if (door < 0) return -1; return close; }`,
    ],
    [
      "a field that the destructor would find unset",
      "a.cc",
      `struct Vat { char* dye; ~Vat() { delete[] dye; } };
int Dip(int hue) {
  Vat* vat = new Vat;
  if (hue < 0) return -1;
  vat->dye = new char[4];
  delete vat;
  return 0;
}`,
    ],
    [
      "a field that a setter has lent",
      "a.c",
      `struct sash { char *motto; };
static struct sash *sash_new(void) { return calloc(1, sizeof(struct sash)); }
static void sash_free(struct sash *sash) { free(sash->motto); free(sash); }
static void sash_stitch(struct sash *sash, char *motto) { sash->motto = motto; }
int parade(char *motto) {
  struct sash *sash = sash_new();
  if (!sash) return -1;
  sash_stitch(sash, motto);
  if (!*motto) return -2;
  sash_stitch(sash, NULL);
  sash_free(sash);
  return 0;
}`,
    ],
    [
      "a releaser that undoes what has not yet been done",
      "a.c",
      `struct guest { int room; };
static int lodgers;
static struct guest *guest_new(void) { return calloc(1, sizeof(struct guest)); }
static void guest_free(struct guest *guest) { lodgers--; free(guest); }
int lodge(int nights) {
  struct guest *guest = guest_new();
  if (!guest) return -1;
  if (nights < 1) return -2;
  lodgers++;
  guest_free(guest);
  return 0;
}`,
    ],
    [
      "a releaser that also publishes",
      "a.c",
      `static int *tally_new(void) { return calloc(1, sizeof(int)); }
static void tally_post_and_free(int *tally) { printf("%d", *tally); free(tally); }
int vote(int ayes) {
  int *tally = tally_new();
  if (!tally) return -1;
  if (ayes < 0) return -2;
  *tally = ayes;
  tally_post_and_free(tally);
  return 0;
}`,
    ],
  ]);
});

test.each([
  ["does more than release", "", "rounds++;", "status"],
  ["reads what may be null", "", "oven->is_hot = 0;", "status"],
  ["releases what is not yet set", "char *tin;", "free(tin);", "status"],
  ["returns a narrower variable", "char narrow = 0;", "", "narrow"],
  ["sets the result", "", "status = 0;", "status"],
])("no jump into a cleanup that %s", async (_, declaration, step, result) => {
  const patches = await patchesIn(
    "a.c",
    `struct oven { int is_hot; };
int rounds;
int bake(struct oven *oven) {
  int status = 0;
  ${declaration}
  char *dough = malloc(8);
  if (!oven)
    return -300;
  if (rounds > 9) goto done;
  dough[0] = 1;
done:
  ${step}
  free(dough);
  return ${result};
}`,
  );
  expect(patches).toContain("+    free(dough);");
  expect(patches).not.toMatch(/^\+.*goto/m);
});

describe("nothing else changes its order or its value", () => {
  offersNothing([
    [
      "a read past a release that flushes",
      "a.c",
      `struct diary { FILE *pages; int lines; };
static void diary_close(struct diary *diary) { fclose(diary->pages); free(diary); }
int finish(struct diary *diary) { diary_close(diary); return measure(diary->lines); }`,
    ],
    [
      "a test of the pointer that would be cleared",
      "a.c",
      `int rinse(int is_early) { char *pail = malloc(8); if (is_early) free(pail); int had = pail != NULL; free(pail); return had; }`,
    ],
    [
      "a link that the loop's body may change",
      "a.c",
      `struct car { struct car *next; };
void couple(struct car *car);
void shunt(struct car *first) { for (struct car *car = first; car; car = car->next) { couple(car); free(car); } }`,
    ],
    [
      "a capture that is changed through a pointer",
      "a.cc",
      `std::function<int()> Gauge() { int level = 1; int* tap = &level; auto read = [&] { return level; }; *tap = 2; return read; }`,
    ],
    [
      "a temporary that would overtake a call",
      "a.cc",
      `std::string Name(int); int Next(); const char* Pick(int, const char*);
void Call() { const char *first = Pick(Next(), ""), *second = Name(Next()).c_str(); puts(first); puts(second); }`,
    ],
  ]);
});

describe("nothing that may not compile", () => {
  offersNothing([
    [
      "a result of a template's type",
      "a.cc",
      `template <class R> R Peek() { char* box = new char[2](); return R(box[0]); }`,
    ],
    [
      "a result that cannot be copied",
      "a.cc",
      `struct Key { Key(int); std::mutex latch; };
Key Cut() { char* blank = strdup("k"); return Key(*blank); }`,
    ],
    [
      "a destructor for a class that another holds",
      "a.cc",
      `class Cork { char* wax; public: Cork() : wax(new char[2]) {} };
struct Flask { Cork cork; };`,
    ],
  ]);

  test.each([
    ["has another parameter", "void stow(char *bale, int deck) { free(bale); }"],
    ["takes another type", "struct crate { int size; };\nvoid stow(struct crate *crate) { free(crate); }"],
    ["is gone", ""],
  ])("a deleted call is not put back if its function %s", async (_, now) => {
    const source = (callee: string, release: string) =>
      `${callee}\n\n\nvoid load(void) {\n  char *bale = malloc(8);\n  bale[0] = 1;\n${release}}\n`;
    const base = source("void stow(char *bale) { free(bale); }", "  stow(bale);\n");
    expect(await patchesBetween(base, source(now, ""))).not.toContain("+  stow(");
  });

  test("a deleted test is not put back if its field is gone", async () => {
    const source = (field: string, guard: string) => `struct pass { int ${field}; };
struct gate { int seat; };
void pass_free(struct pass pass);
void leave(struct pass pass) {
${guard}  pass_free(pass);
}
`;
    expect(await patchesBetween(source("seat", "  if (pass.seat > 0)\n"), source("row", ""))).toBe("");
  });
});

describe("a deleted release", () => {
  const source = (middle: string, end: string) => `char *name_new(void);
char *shown;
void greet(int times) {
  char *name = name_new();
${middle}  times++;
  printf("%d", times);
${end}}
`;

  test("is put back while the object is handled as before", async () =>
    expect(await patchesBetween(source("", "  free(name);\n"), source("  times--;\n", ""))).toContain(
      "+  free(name);",
    ));

  test("is not put back once something derived is kept", async () => {
    const head = { "a.c": source("  shown = strchr(name, ' ');\n", "") };
    const { findings } = (await reviewWorkTree({ "a.c": source("", "  free(name);\n") }, head)).report;
    expect(findings.filter(({ fix }) => fix)).toEqual([]);
  });

  test("comes back without that of an object which has found a new owner", async () => {
    const badge = "  char *badge = malloc(8);\n";
    const base = source(badge, "  free(badge);\n  free(name);\n");
    const patches = await patchesBetween(base, source(`${badge}  shown = badge;\n`, ""));
    expect(patches).toContain("+  free(name);");
    expect(patches).not.toContain("+  free(badge);");
  });

  test("comes back without the other lines that went with it", async () => {
    const patches = await patchesBetween(source("", '  remove("card");\n  free(name);\n'), source("", ""));
    expect(patches).toContain("+  free(name);");
    expect(patches).not.toContain("remove");
  });
});

describe("a releaser gets no object that it is not ready for", () => {
  const ticket = (fields: string, release: string, setUp: string) => `#include <stdlib.h>
struct desk { int open; };
struct ticket { ${fields} };
static struct ticket *ticket_new(void) { return calloc(1, sizeof(struct ticket)); }
static void ticket_free(struct ticket *ticket) { ${release} free(ticket); }
int serve(int early, struct desk *desk, void (*bell)(void)) {
  struct ticket *ticket = ticket_new();
  if (!ticket) return -1;
  if (early) return -2;
  ${setUp}
  ticket_free(ticket);
  return 0;
}`;
  offersNothing([
    [
      "a field that it reads through",
      "a.c",
      ticket("struct desk *desk;", "if (ticket->desk->open) {}", "ticket->desk = desk;"),
    ],
    ["a field that it calls", "a.c", ticket("void (*bell)(void);", "ticket->bell();", "ticket->bell = bell;")],
    ["a descriptor that is still zero", "a.c", ticket("int fd;", "close(ticket->fd);", "ticket->fd = dup(1);")],
    [
      "elements that are still unset",
      "a.c",
      `#include <stdlib.h>
static char **rows_new(int count) { return malloc(count * sizeof(char *)); }
static void rows_free(char **rows, int count) { while (count--) free(rows[count]); free(rows); }
int print(int early) {
  char **rows = rows_new(1);
  if (!rows) return -1;
  if (early) return -2;
  rows[0] = NULL;
  rows_free(rows, 1);
  return 0;
}`,
    ],
    [
      "a container that holds a borrowed pointer",
      "a.cc",
      `#include <vector>
struct Tray { std::vector<int *> cups; ~Tray() { for (int *cup : cups) delete cup; } };
int carry(int early, int *cup) {
  Tray *tray = new Tray;
  tray->cups.push_back(cup);
  if (early) return -2;
  tray->cups.clear();
  delete tray;
  return 0;
}`,
    ],
    [
      "a lock that is held by hand",
      "a.c",
      `#include <pthread.h>
static pthread_mutex_t gate;
${ticket("int id;", "pthread_mutex_lock(&gate); pthread_mutex_unlock(&gate);", "pthread_mutex_unlock(&gate);").replace("  if (early)", "  pthread_mutex_lock(&gate);\n  if (early)")}`,
    ],
    [
      "a lock that the destructor takes through a library's guard",
      "a.cc",
      `#include <mutex>
struct Gate { void lock() { depth++; } void unlock() { depth--; } int depth = 0; };
static Gate gate;
struct Turn { Turn() { gate.lock(); } ~Turn() { gate.unlock(); } };
struct Visit { ~Visit() { std::lock_guard<Gate> held(gate); } };
int enter(int early) {
  Visit *visit = new Visit;
  {
    Turn turn;
    if (early) return -2;
  }
  delete visit;
  return 0;
}`,
    ],
    [
      "a lock that is held by a guard of any name",
      "a.cc",
      `#include <mutex>
static std::mutex gate;
struct Turn { Turn() { gate.lock(); } ~Turn() { gate.unlock(); } };
struct Visit { ~Visit() { Turn turn; } };
int enter(int early) {
  Visit *visit = new Visit;
  {
    Turn turn;
    if (early) return -2;
  }
  delete visit;
  return 0;
}`,
    ],
  ]);

  test("a field that is only freed may still be zero", async () => {
    const source = ticket("char *note;", "free(ticket->note);", "ticket->note = malloc(4);");
    expect(await patchesIn("a.c", source)).toContain("+    ticket_free(ticket);");
  });
});
