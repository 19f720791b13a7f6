/** Leaks on one path of an object that another path keeps on purpose. */
import { inCpp, inEither, type Shape } from "../draft.js";
import { effects } from "../ingredients.js";
import { acquisition, record } from "../resources.js";

/** `keep` leaves the object to a later call, which finds it again by `recover`. The other branch leaks. */
const keptAs = (kept: string, keep: string, recover: string): Shape =>
  inEither((kit) => {
    const resource = record(kit);
    return {
      source: `
        static ${kept};
        int $run(int @mode) {
          ${acquisition(resource)}
          if (${kit.when()}) {
            ${resource.release}
            return -2;
          }
          ${effects(kit)}
          if (${kit.when()})
            ${keep}
          return 0;
        }
        int $finish(void) {
          if (!$pending)
            return -1;
          struct $record *@object = ${recover};
          int @total = ${resource.value};
          ${resource.release}
          return @total;
        }`,
      drive: "show($run(path)); show($finish());",
    };
  });

const leaseForLater = inEither((kit) => ({
  source: `
    struct $pool {
      int leases;
      int port;
    };
    static struct $pool $shared = {1, 80};
    static int *$port;
    struct $pool *$pool_acquire(void);
    void $pool_release(struct $pool *pool);
    int $run(int @mode) {
      struct $pool *@object = $pool_acquire();
      if (${kit.when()}) {
        $pool_release(@object);
        return -2;
      }
      ${effects(kit)}
      if (@mode == 0)
        $port = &$shared.port;
      return @object->port;
    }`,
  unseen: `
    struct $pool *$pool_acquire(void) { $shared.leases++; return &$shared; }
    void $pool_release(struct $pool *pool) { if (--pool->leases == 0) puts("the pool is gone"); }`,
  drive: "show($run(path)); if ($port) $pool_release(&$shared);",
}));

const lockOfTheProcess = inEither((kit) => ({
  source: `
    int $run(int @mode) {
      int @object = open("input.txt", O_RDONLY);
      if (@object < 0)
        return -1;
      if (${kit.when()})
        return -2;
      if (flock(@object, LOCK_EX | LOCK_NB) != 0) {
        close(@object);
        return -3;
      }
      ${effects(kit)}
      return 0;
    }`,
  drive: 'show($run(path)); show(flock(open("input.txt", O_RDONLY), LOCK_EX | LOCK_NB));',
}));

const fieldThatOutlives = inEither((kit) => ({
  source: `
    struct $reply {
      char *header;
      char *body;
    };
    struct $reply *$reply_new(void) {
      struct $reply *made = ${kit.cast("struct $reply *")}calloc(1, sizeof *made);
      if (!made)
        return NULL;
      made->header = strdup("200");
      made->body = strdup("hello");
      return made;
    }
    void $reply_free(struct $reply *reply) {
      free(reply->header);
      free(reply);
    }
    char *$fetch(void) {
      struct $reply *@object = $reply_new();
      if (!@object)
        return NULL;
      char *@part = @object->body;
      $reply_free(@object);
      return @part;
    }`,
  drive: "char *body = $fetch(); if (body) puts(body); free(body);",
}));

const memberThatOutlives = inCpp(() => ({
  source: `
    struct $Builder {
      $Builder() : text(new char[8]()), scratch(new char[8]()) {}
      ~$Builder() { delete[] scratch; }
      char *text;
      char *scratch;
    };
    void $build(char **out) {
      $Builder @object;
      @object.text[0] = 'x';
      if (out)
        *out = @object.text;
    }`,
  drive: "char *text; $build(NULL); $build(&text); puts(text); delete[] text;",
}));

/** The releaser also removes the file, whose name the path of success hands to the caller. */
const fileThatStays = inEither((kit) => ({
  source: `
    struct $draft {
      char name[16];
    };
    static struct $draft *$draft_new(void) {
      struct $draft *made = ${kit.cast("struct $draft *")}malloc(sizeof *made);
      if (made)
        strcpy(made->name, "input.txt");
      return made;
    }
    static void $draft_free(struct $draft *draft) {
      unlink(draft->name);
      free(draft);
    }
    int $run(int @mode, char *name) {
      struct $draft *@object = $draft_new();
      if (!@object)
        return -1;
      if (${kit.when()}) {
        $draft_free(@object);
        return -2;
      }
      strcpy(name, @object->name);
      return 0;
    }`,
  drive: "char name[16]; show($run(path, name));",
}));

export const KEPT_ON_PURPOSE: Shape[] = [
  fileThatStays,
  lockOfTheProcess,
  fieldThatOutlives,
  memberThatOutlives,
  keptAs("char **$pending", "$pending = &@object->title;", "(struct $record *)$pending"),
  keptAs("unsigned long $pending", "$pending = (unsigned long)@object | 1;", "(struct $record *)($pending - 1)"),
  leaseForLater,
];
