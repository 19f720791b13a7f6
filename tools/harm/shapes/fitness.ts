/** Leaks at an exit where the function's own releaser would do damage. */
import { inCpp, inEither, type Shape } from "../draft.js";
import { effects, onNewPath } from "../ingredients.js";

/** The release on the path of success also publishes the work, which a failure must not. */
const publishingReleaser = inEither((kit) => {
  const publish = kit.oneOf("$batch_close", "$batch_finish", "$batch_commit_and_free", "$batch_end");
  return {
    source: `
      static int *$batch_new(void) {
        return ${kit.cast("int *")}calloc(1, sizeof(int));
      }
      void $batch_free(int *batch) {
        free(batch);
      }
      static void ${publish}(int *batch) {
        printf("published %d\\n", *batch);
        free(batch);
      }
      int $run(int @mode) {
        int @total = 0;
        int *@object = $batch_new();
        if (!@object)
          return -1;
        ${onNewPath(kit, "return -2;")}
        *@object = 5;
        ${publish}(@object);
        return @total;
      }`,
  };
});

/** The releaser's other argument is not yet right at the exit that leaks. */
const sizedReleaser = inEither((kit) => ({
  source: `
    static void $wipe_free(char *secret, size_t length) {
      memset(secret, 0, length);
      free(secret);
    }
    int $run(int @mode) {
      int @total = 0;
      ${kit.oneOf("size_t length;", "size_t length = (size_t)-1;")}
      char *@object = strdup("secret");
      if (!@object)
        return -1;
      ${onNewPath(kit, "return -2;")}
      length = strlen(@object);
      $wipe_free(@object, length);
      return @total;
    }`,
}));

/** The releaser follows a field that is not yet set at the exit that leaks. */
const halfBuilt = inEither((kit) => ({
  source: `
    struct $table {
      char **rows;
      int count;
    };
    static void $table_free(struct $table *table) {
      for (int i = 0; i < table->count; i++)
        free(table->rows[i]);
      free(table->rows);
      free(table);
    }
    int $run(int @mode) {
      int @total = 0;
      struct $table *@object = ${kit.cast("struct $table *")}${kit.oneOf("calloc(1, ", "malloc(")}sizeof *@object);
      if (!@object)
        return -1;
      @object->count = 2;
      @object->rows = ${kit.cast("char **")}calloc(2, sizeof(char *));
      if (!@object->rows)
        return -2;
      ${effects(kit)}
      $table_free(@object);
      return @total;
    }`,
}));

/** At the exit that leaks, the object has had `early` done to it, and is fit for `ending` only after `late`. */
interface Unfinished {
  ending: string;
  early?: string;
  late: string;
  isZeroed?: boolean;
}

const unfinished = ({ ending, early = "", late, isZeroed = true }: Unfinished): Shape =>
  inEither((kit) => {
    const [make, drop] = kit.oneOf(["$node_new", "$node_free"], ["$node_create", "$node_destroy"]);
    return {
      source: `
        struct $node {
          struct $node *next;
          char *name;
          char **rows;
          char *tags[1];
          struct { char *text; } title;
          int count;
        };
        static int $registered;
        char *$default_name(void);
        static struct $node *${make}(void) {
          return ${kit.cast("struct $node *")}${isZeroed ? "calloc(1, " : "malloc("}sizeof(struct $node));
        }
        static void $rename(struct $node *node, char *name) {
          node->name = name;
        }
        static void ${drop}(struct $node *node) {
          ${ending}
          free(node);
        }
        int $run(int @mode, struct $node *lent) {
          int @total = 0;
          struct $node *@object = ${make}();
          if (!@object)
            return -1;
          ${early}
          ${onNewPath(kit, "return -2;")}
          ${late}
          ${drop}(@object);
          return @total;
        }`,
      unseen: 'char *$default_name(void) { static char name[] = "default"; return name; }',
      drive: "struct $node lent = {NULL, $default_name()}; show($run(path, &lent)); show($registered);",
    };
  });

const lent = (field: string, early = `@object->${field} = lent->name;`): Shape =>
  unfinished({ ending: `free(node->${field});`, early, late: `@object->${field} = NULL;` });

const lentToMember = inCpp((kit) => ({
  source: `
    int *$shared();
    struct $Box {
      void hold(int *number) { held = number; }
      ~$Box() { delete held; }
      int *held = nullptr;
    };
    int $run(int @mode) {
      int @total = 0;
      auto *@object = new $Box;
      @object->hold($shared());
      ${onNewPath(kit, "return -2;")}
      @object->hold(nullptr);
      delete @object;
      return @total;
    }`,
  unseen: "int *$shared() { static int number; return &number; }",
}));

/** The destructor takes the lock that a guard holds at the exit that leaks. */
const endedUnderLock = inCpp((kit) => ({
  source: `
    struct $Latch {
      void lock() { if (depth++) puts("deadlock"); }
      void unlock() { depth--; }
      int depth = 0;
    };
    static $Latch $latch;
    struct $Critical {
      $Critical() { $latch.lock(); }
      ~$Critical() { $latch.unlock(); }
    };
    struct $Job {
      ~$Job() { std::lock_guard<$Latch> held($latch); }
    };
    int $run(int @mode) {
      auto *@object = new $Job;
      {
        ${kit.oneOf("std::lock_guard<$Latch> held($latch);", "$Critical section;")}
        if (${kit.when()})
          return -2;
      }
      delete @object;
      return 0;
    }`,
}));

export const UNFIT_RELEASERS: Shape[] = [
  publishingReleaser,
  sizedReleaser,
  halfBuilt,
  lent("name", "@object->name = $default_name();"),
  lent("name", "$rename(@object, lent->name);"),
  lent("name", "*@object = *lent;"),
  lent("name", "char **slot = &@object->name;\n*slot = lent->name;"),
  lent("tags[0]"),
  lent("title.text"),
  unfinished({ ending: "if (node->next->count == 0)\nfree(node->name);", late: "@object->next = lent;" }),
  unfinished({
    ending: "while (node->next) {\nstruct $node *rest = node->next;\nfree(node);\nnode = rest;\n}",
    early: "@object->next = lent;",
    late: "@object->next = NULL;",
  }),
  unfinished({ ending: "free(node->name);", late: "$rename(@object, NULL);", isZeroed: false }),
  unfinished({
    ending: "for (int i = 0; i < node->count; i++)\nfree(node->rows[i]);",
    early: "@object->count = 2;",
    late: "char *rows[2] = {NULL, NULL};\n@object->rows = rows;",
  }),
  unfinished({ ending: "node->next->next = NULL;", late: "@object->next = lent;" }),
  unfinished({ ending: "$registered--;", late: "$registered++;" }),
  lentToMember,
  endedUnderLock,
];
