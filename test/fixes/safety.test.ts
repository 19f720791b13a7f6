/** Code in which the obvious fix would do harm, or would not compile. */
import { describe, expect, test } from "@jest/globals";
import { folderOf } from "../analysis/scratch.js";
import { checkFolder, expectFix, reviewWorkTree } from "./support.js";

describe("takes another way", () => {
  test("when an output may be null, and its releaser does not accept that", () =>
    expectFix(
      "a.c",
      `
 int save(int early) {
   PyObject *type, *value, *trace;
   PyErr_Fetch(&type, &value, &trace);
   if (early) {
+    if (type) {
+      Py_DECREF(type);
+    }
     return 1;
   }
   PyErr_Restore(type, value, trace);
   return 0;
 }
`,
    ));

  test("when an owner would give up an object that is only lent", () =>
    expectFix(
      "a.cc",
      `
 struct Job {};
 struct Desk { Job* current = nullptr; };
 void Work(Desk* desk, int kind) {
   Job* job = new Job;
   if (kind == 1) {
+    delete job;
     throw kind;
   }
   desk->current = job;
   Run(desk);
   delete job;
 }
`,
    ));

  test("when the leak comes from releasing the variable in place of its block", () =>
    expectFix(
      "a.cu",
      `
 void Fill(int bytes) {
   float* values;
   cudaMalloc(&values, bytes);
-  CHECK(cudaFree(&values));
+  CHECK(cudaFree(values));
 }
`,
    ));

  test("when the leak comes from releasing the slot in place of its block", () =>
    expectFix(
      "a.cu",
      `
 int Make(float** out, int bytes) {
   float* made;
   if (cudaMalloc(&made, bytes) != cudaSuccess) return 1;
   if (bytes > 9) goto fail;
   *out = made;
   return 0;
 fail:
-  cudaFree(out);
+  cudaFree(made);
   return 1;
 }
`,
    ));

  test("when the struct's own free function would meet a borrowed field", () =>
    expectFix(
      "a.c",
      `
 struct tag { char *name; char *note; };
 static void tag_free(struct tag *tag) { free(tag->name); free(tag->note); free(tag); }
 struct tag *tag_new(char *note) {
   struct tag *tag = calloc(1, sizeof *tag);
   if (!tag) return NULL;
   tag->name = strdup("tag");
   tag->note = note;
   if (!*note) {
+    free(tag->name);
     free(tag);
     return NULL;
   }
   return tag;
 }
`,
    ));

  test("when the result is a local that cannot be copied", () =>
    expectFix(
      "a.cc",
      `
 #include <cstdlib>
 struct Job { std::string name; };
 std::unique_ptr<Job> Make(const char* name) {
   char* copy = strdup(name);
   std::unique_ptr<Job> job(new Job);
   job->name = copy;
+  free(copy);
   return job;
 }
`,
    ));

  test("when a temporary lies in the head of a loop", () =>
    expectFix(
      "a.cc",
      `
 std::string Name();
 void Spell() {
-  for (const char* at = Name().c_str(); *at; ++at) putchar(*at);
+  std::string at_string = Name();
+  for (const char* at = at_string.c_str(); *at; ++at) putchar(*at);
 }
`,
    ));

  test("when more follows an erasure", () =>
    expectFix(
      "a.cc",
      `
 void Weed(std::vector<int>& beds) {
-  for (auto it = beds.begin(); it != beds.end(); ++it) {
+  for (auto it = beds.begin(); it != beds.end();) {
     if (*it) {
-      beds.erase(it);
+      it = beds.erase(it);
       puts("weeded");
+    } else {
+      ++it;
     }
   }
 }
`,
    ));

  test("when the pointer is unset on another path to the shared exit", () =>
    expectFix(
      "a.c",
      `
 int steep(int leaves) {
   char *pot;
   if (leaves < 0)
     goto fail;
   pot = malloc(8);
-  if (leaves > 9)
+  if (leaves > 9) {
+    free(pot);
     goto fail;
+  }
   free(pot);
   return 0;
 fail:
   return -1;
 }
`,
    ));

  test("when another path to the shared exit has handed the object out", () =>
    expectFix(
      "a.c",
      `
 int steep(int leaves, char **out) {
   int status = -1;
   char *pot = malloc(8);
-  if (leaves > 9)
+  if (leaves > 9) {
+    free(pot);
     goto done;
+  }
   *out = pot;
   status = 0;
 done:
   return status;
 }
`,
    ));

  test("when the releaser cannot take null", () =>
    expectFix(
      "a.c",
      `
 int compare(const char *left, const char *right) {
   FILE *first = fopen(left, "r");
   if (!first || !*right) {
+    if (first) {
+      fclose(first);
+    }
     return -1;
   }
   fclose(first);
   return 0;
 }
`,
    ));

  test("when a jump would cross an initialisation", () =>
    expectFix(
      "a.cc",
      `
 int Steep(int leaves) {
   int status = 0;
   char* pot = new char[8];
   if (leaves < 0) {
+    delete[] pot;
     return -1;
   }
   int cups = leaves / 2;
   if (cups > 9) goto done;
   status = cups;
 done:
   delete[] pot;
   return status;
 }
`,
    ));

  test("when the cleanup would unlock what this path has not locked", () =>
    expectFix(
      "a.c",
      `
 int steep(int leaves) {
   int status = 0;
   char *pot = malloc(8);
   if (leaves < 0) {
+    free(pot);
     return -1;
   }
   pthread_mutex_lock(&kitchen);
   if (leaves > 9)
     goto done;
   status = 1;
 done:
   pthread_mutex_unlock(&kitchen);
   free(pot);
   return status;
 }
`,
    ));

  test("when two variables hold the same object only on some paths", () =>
    expectFix(
      "a.c",
      `
 void steep(int leaves) {
   char *pot = malloc(8);
   char *cup = pot;
   if (leaves > 9)
     pour(&cup);
   free(pot);
-  free(cup);
+  if (cup != pot)
+    free(cup);
 }
`,
    ));

  test("when a loop's pointer is unset in its first turn", () =>
    expectFix(
      "a.c",
      `
 void recite(char **lines, int count) {
   char *line;
   while (count--) {
     line = strdup(lines[count]);
     puts(line);
+    free(line);
   }
   free(lines);
 }
`,
    ));

  test("when only some builds have the pointer", () =>
    expectFix(
      "a.c",
      `
 int steep(int leaves) {
 #ifdef WITH_POT
   char *pot = malloc(8);
 #endif
   if (leaves < 0) {
+#ifdef WITH_POT
+    free(pot);
+#endif
     return -1;
   }
 #ifdef WITH_POT
   free(pot);
 #endif
   return 0;
 }
`,
    ));

  test("when the object is declared inside a try that a macro opens", () =>
    expectFix(
      "a.cc",
      `
 #define ENTER try {
 #define LEAVE(undo) } catch (...) { undo; return -1; } return 0;
 struct Oven { void Heat(); };
 int MakeOven(Oven** out) {
+  Oven* oven = nullptr;
   ENTER;
-  auto* oven = new Oven;
+  oven = new Oven;
   *out = oven;
   oven->Heat();
-  LEAVE(delete out);
+  LEAVE(delete oven);
 }
`,
    ));

  test.each([
    ["reads through it", "", "crate_free(crate)"],
    ["takes it second, and reads through it in a helper", "struct yard *yard, ", "crate_free(yard, crate)"],
  ])("when a cleared pointer would reach a releaser that %s", (_, first, release) =>
    expectFix(
      "a.c",
      `
 struct crate { char *label; };
 static void crate_clear(struct crate *crate) { free(crate->label); }
 static void crate_free(${first}struct crate *crate) { crate_clear(crate); free(crate); }
 void ship(struct yard *yard, struct crate *crate, int is_torn) {
   if (is_torn) {
     ${release};
+    crate = NULL;
   }
-  ${release};
+  if (crate) {
+    ${release};
+  }
 }
`,
    ),
  );
});

test.each([
  [
    "a field whose releaser would meet null inside the holder's",
    {
      "a.c": `struct crate { char *label; };
struct cart { struct crate *crate; };
static void crate_free(struct crate *crate) { free(crate->label); free(crate); }
static void cart_free(struct cart *cart) { crate_free(cart->crate); free(cart); }
void ship(struct cart *cart, int is_torn) {
  if (is_torn) {
    crate_free(cart->crate);
  }
  cart_free(cart);
}`,
    },
  ],
  [
    "a pointer that is only emptied at first, and must still be released",
    {
      "a.c": `struct crate { char *label; };
static void crate_clear(struct crate *crate) { free(crate->label); }
static void crate_free(struct crate *crate) { if (!crate) return; crate_clear(crate); free(crate); }
void ship(struct crate *crate, int is_torn) {
  if (is_torn) {
    crate_clear(crate);
  }
  crate_free(crate);
}`,
    },
  ],
  [
    "a releaser that is private to another file",
    {
      "rope.h": "struct rope { char *coil; };\nstruct rope *rope_new(void);\n",
      "rope.c": `#include "rope.h"
struct rope *rope_new(void) { return calloc(1, sizeof(struct rope)); }
static void rope_destroy(struct rope *rope) { free(rope->coil); free(rope); }
void rope_test(void) { struct rope *rope = rope_new(); rope_destroy(rope); }`,
      "use.c": '#include "rope.h"\nvoid climb(void) {\n  struct rope *rope = rope_new();\n  rope->coil = 0;\n}\n',
    },
  ],
  [
    "a struct that only a releaser of other handles would take",
    {
      "mill.h": `struct gear { int teeth; };
int mill_cut_gear(struct gear **out);
void mill_destroy_motor(void *motor);`,
      "mill.c": `#include "mill.h"
int mill_cut_gear(struct gear **out) { *out = calloc(1, sizeof **out); return *out ? 0 : -1; }
void mill_destroy_motor(void *motor) { struct motor *own = motor; pthread_join(own->thread, NULL); free(own); }`,
      "use.c": `#include "mill.h"
void turn(void) {
  struct gear *gear;
  if (mill_cut_gear(&gear) != 0) return;
  gear->teeth = 1;
}`,
    },
  ],
  [
    "a field that is an array of owners",
    {
      "a.cc":
        "class Rack {\n public:\n  Rack() { pegs_[0] = new int; }\n  ~Rack() {}\n private:\n  int* pegs_[4] = {};\n};\n",
    },
  ],
  [
    "a collection that also has borrowed elements",
    {
      "a.cc": `class Hive {
 public:
  ~Hive() { bees_.clear(); }
  void Hatch() { bees_.push_back(new int); }
  void Host(int* guest) { bees_.push_back(guest); }
 private:
  std::vector<int*> bees_;
};`,
    },
  ],
  [
    "the address of what may be a pointer under another name",
    { "a.cu": "void Drop(Buffer buffer) {\n  cudaFree(&buffer);\n}\n" },
  ],
  [
    "an erasure from a vector whose end was fetched ahead of the loop",
    {
      "a.cc": `void Weed(std::vector<int>& beds) {
  for (auto it = beds.begin(), end = beds.end(); it != end; ++it) {
    if (*it) beds.erase(it);
  }
}`,
    },
  ],
  [
    "the delete of an object that was built in place",
    {
      "a.cc":
        "struct Job { std::string name; };\nvoid Run() {\n  Job* job = (Job*)malloc(sizeof(Job));\n  new (job) Job;\n  delete job;\n}\n",
    },
  ],
  [
    "a constant pointer that would have to be cleared",
    { "a.cc": "void Drop(int* const count, bool is_early) {\n  if (is_early) delete count;\n  delete count;\n}\n" },
  ],
  [
    "a private destructor",
    {
      "a.cc":
        "class Seal {\n  ~Seal() {}\n public:\n  int wax;\n};\nvoid Stamp() {\n  Seal* seal = new Seal;\n  seal->wax = 1;\n}\n",
    },
  ],
  [
    "an object that a callee seems to take over",
    {
      "a.cc": `struct Job { int size; };
static void Schedule(void* job) {}
void Plan(int kind) {
  Job* job = new Job;
  if (kind == 1) Schedule(job);
}`,
    },
  ],
  [
    "an overwrite by a callee that reads the old value",
    {
      "a.cc": `static void Duplicate(int*& values) { int* old = values; if (!old) return; values = new int[1]; values[0] = old[0]; }
int First() {
  int* values = new int[1]();
  Duplicate(values);
  int first = values[0];
  delete[] values;
  return first;
}`,
    },
  ],
  [
    "a capture that the lambda changes",
    { "a.cc": "std::function<int()> Counter() {\n  int count = 0;\n  return [&count] { return ++count; };\n}\n" },
  ],
  [
    "a return type that a prototype fixes",
    {
      "a.h": "const std::string& Banner();\n",
      "a.cc": '#include "a.h"\nconst std::string& Banner() {\n  std::string banner = "hi";\n  return banner;\n}\n',
    },
  ],
  [
    "a unique_ptr whose type a caller depends on",
    {
      "a.cc":
        "void Keep(std::unique_ptr<int> one);\nvoid Make() {\n  std::unique_ptr<int> all(new int[4]);\n  Keep(std::move(all));\n}\n",
    },
  ],
  [
    "a destructor for a class that is copied",
    {
      "a.cc": `class Kiln {
 public:
  Kiln() : heat_(new int) {}
 private:
  int* heat_ = nullptr;
};
void Fire(Kiln kiln);`,
    },
  ],
  [
    "a field that is sometimes borrowed",
    {
      "a.c": `struct sign { char *text; char *post; };
struct sign *sign_new(void) { struct sign *sign = calloc(1, sizeof *sign); return sign; }
void sign_paint(struct sign *sign, const char *text) { sign->text = strdup(text); }
void sign_blank(struct sign *sign) { sign->text = ""; }
void sign_free(struct sign *sign) { free(sign->post); free(sign); }`,
    },
  ],
  [
    "a temporary for each turn of a loop",
    {
      "a.cc": `std::unique_ptr<char[]> Label(int at);
std::vector<const char*> Labels() {
  std::vector<const char*> labels;
  for (int at = 0; at < 2; at++) labels.push_back(Label(at).get());
  return labels;
}`,
    },
  ],
  [
    "a second release, where a use would then meet a cleared pointer",
    {
      "a.c": `struct urn { int cups; };
void fill(struct urn *urn, int rounds) {
  while (rounds--) {
    if (spilled()) {
      free(urn);
    }
    report(&urn->cups);
  }
}`,
    },
  ],
  [
    "a move of what cannot be copied",
    {
      "a.cc":
        "void Keep(std::unique_ptr<Key> key);\nvoid Lock(std::unique_ptr<Key> key) {\n  Keep(std::move(key));\n  key->Turn();\n}\n",
    },
  ],
])("offers no fix for %s", async (_, files) => {
  const { findings } = (await checkFolder(folderOf(files))).report;
  expect(findings).not.toEqual([]);
  expect(findings.map(({ fix }) => fix?.patch ?? null)).toEqual(findings.map(() => null));
});

test("does not release a getter's result because the variable later holds an owner", async () => {
  const source = `int enter(int key) {
  struct state *state = SlotGetValue(key);
  if (state) return 0;
  if (!(state = malloc(64))) return -1;
  if (!SlotSetValue(key, state)) goto fail;
  return 0;
fail:
  state_free(state);
  return -1;
}
`;
  const { findings } = (await checkFolder(folderOf({ "a.c": source }))).report;
  expect(findings.filter(({ fix }) => fix)).toEqual([]);
});

test("does not restore a line that no longer fits the variable's type", async () => {
  const source = (declaration: string, given: string) => `struct Job {};
void Run(Job* job);
void Plan(bool now) {
  ${declaration};
  int tries = 0;
  tries++;
  if (now) delete ${given};
}
`;
  const base = { "a.cc": source("std::unique_ptr<Job> job(new Job)", "job.release()") };
  const { findings } = (await reviewWorkTree(base, { "a.cc": source("Job* job = new Job", "job") })).report;
  expect(findings).toHaveLength(1);
  expect(findings[0].fix?.patch ?? "").not.toContain("job.release()");
});

async function patchesFor(path: string, base: string, head: string) {
  const { findings } = (await reviewWorkTree({ [path]: base }, { [path]: head })).report;
  return findings.map(({ fix }) => fix?.patch ?? "").join("");
}

test("does not restore a smart pointer's line for a field that is now raw", async () => {
  const source = (value: string, type: string) =>
    `class Organ {\n public:\n  void Tune() { pipe_ = ${value}; }\n\n private:\n  ${type} pipe_;\n};\n`;
  const base = source("std::unique_ptr<Pipe>(PickPipe())", "std::unique_ptr<Pipe>");
  expect(await patchesFor("a.cc", base, source("PickPipe()", "Pipe*"))).not.toMatch(/^\+.*unique_ptr/m);
});

test("does not always release what the base released only when a callee refused it", async () => {
  const source = (offer: string) => `struct Shelf { virtual bool Take(char* jar) = 0; };
void Stock(Shelf* shelf) {
  char* jar = new char;
  ${offer}
}
`;
  const patches = await patchesFor("a.cc", source("if (!shelf->Take(jar)) delete jar;"), source("shelf->Take(jar);"));
  expect(patches).not.toMatch(/^\+ *delete jar/m);
});
