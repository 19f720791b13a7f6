/** Leaks where a release at the exit would end something that lives on, or release the wrong thing. */
import { inCpp, inEither, type Kit, type Shape } from "../draft.js";
import { effects, onNewPath } from "../ingredients.js";
import { acquisition, DIRECTORY, heapBlock, record, STREAM, type Resource } from "../resources.js";
import { leakingRoutine } from "../routine.js";

const LIST: Resource = {
  type: "char *",
  acquire: 'strdup("4:18:60")',
  failed: "!@object",
  value: "@object[0]",
  release: "free(@object);",
};

/** `derive` runs at the exit that leaks, and `result` still needs what it made. */
function exitWith(kit: Kit, resource: Resource, derive: string, result: string): string {
  const exit = (tidy: string): string =>
    `if (${kit.when()}) {\n${derive}\n${effects(kit)}\n${tidy}\nreturn ${result};\n}`;
  return leakingRoutine(kit, { resource, exit });
}

const descriptorRead = inEither((kit) => ({
  source: exitWith(kit, STREAM, "int fd = fileno(@object);", "(int)lseek(fd, 0, SEEK_END)"),
}));

const descriptorReturned = inEither((kit) => ({
  source: `
    int $run(int @mode) {
      ${acquisition({ ...STREAM, acquire: kit.oneOf(STREAM.acquire, "tmpfile()") })}
      ${effects(kit)}
      ${kit.oneOf("return fileno(@object);", "int fd = fileno(@object);\nreturn fd;")}
    }`,
  drive: "show(lseek($run(path), 0, SEEK_END));",
}));

const streamOnLentDescriptor = inEither((kit) => ({
  source: `
    int $run(int fd, int @mode) {
      FILE *@object = fdopen(fd, "a");
      if (!@object)
        return -1;
      ${effects(kit)}
      fprintf(@object, "entry %d;", @mode);
      ${kit.oneOf("fflush(@object);\nreturn 0;", "return fflush(@object);")}
    }`,
  drive: `
    int fd = open("output.txt", O_WRONLY | O_CREAT | O_APPEND, 0600);
    show($run(fd, path));
    show(write(fd, "last", 4));`,
}));

const tokenizer = inEither((kit) => {
  const [derive, result] = kit.oneOf(
    ['strtok(@object, ":");', 'atoi(strtok(NULL, ":"))'],
    ['char *rest;\nstrtok_r(@object, ":", &rest);', "atoi(rest)"],
    ["char *rest;\nstrtol(@object, &rest, 10);", "atoi(rest + 1)"],
  );
  return { source: exitWith(kit, LIST, derive, result) };
});

const directoryEntry = inEither((kit) => ({
  source: `
    int $run(int @mode) {
      ${acquisition(DIRECTORY)}
      struct dirent *@part = readdir(@object);
      ${effects(kit)}
      return @part && @part->d_name[0] != 0;
    }`,
}));

const guardOnMember = inCpp((kit) => {
  const guard = kit.oneOf("std::lock_guard<$Latch>", "std::unique_lock<$Latch>", "$Hold");
  return {
    source: `
      struct $Latch {
        int depth = 0;
        void lock() { depth++; }
        void unlock() { printf("depth %d\\n", --depth); }
      };
      struct $Hold {
        explicit $Hold($Latch &latch) : latch_(latch) { latch_.lock(); }
        ~$Hold() { latch_.unlock(); }
        $Latch &latch_;
      };
      struct $Account {
        $Latch latch;
        int balance = 0;
      };
      int $run(int @mode) {
        int @total = 0;
        auto *@object = new $Account;
        ${guard} held(@object->latch);
        @object->balance = @mode;
        ${kit.chance(0.5) ? onNewPath(kit, "return -2;") : effects(kit)}
        return @total;
      }`,
  };
});

const memoryStream = inEither((kit) => ({
  source: `
    int $run(int @mode) {
      ${acquisition(LIST)}
      FILE *stream = fmemopen(@object, 7, "r");
      if (!stream)
        return -2;
      int @total = fgetc(stream);
      ${effects(kit)}
      @total += fgetc(stream);
      fclose(stream);
      return @total;
    }`,
}));

const cursorInStruct = inEither((kit) => {
  kit.helpers.add(`
    struct $cursor {
      const char *next;
    };
    static int $take(struct $cursor *cursor) {
      return *cursor->next++;
    }`);
  const derive = kit.oneOf("struct $cursor cursor = {@object};", "struct $cursor cursor;\ncursor.next = @object + 2;");
  return { source: exitWith(kit, LIST, derive, "$take(&cursor)") };
});

const borrowerInCpp = (derive: string, result: string): Shape =>
  inCpp((kit) => {
    kit.helpers.add(`
      template <class F>
      struct $Finally {
        F action;
        ~$Finally() { action(); }
      };
      template <class F>
      $Finally<F> $finally(F action) {
        return {action};
      }`);
    return { source: exitWith(kit, LIST, derive, result) };
  });

const cleanupAttribute = inEither((kit) => {
  kit.helpers.add("static void $announce(const char **text) {\nputs(*text);\n}");
  return { source: exitWith(kit, LIST, "const char *@part __attribute__((cleanup($announce))) = @object;", "-2") };
});

const unnamedTokenized = inEither((kit) => ({
  source: `
    int $run(int @mode) {
      ${kit.oneOf('int @total = atoi(strtok(strdup("4:18"), ":"));', 'int @total = 0;\nputs(strtok(strdup("4:18"), ":"));')}
      ${effects(kit)}
      return @total + atoi(strtok(NULL, ":"));
    }`,
  drive: "refused = 0; show($run(path));",
}));

export const DERIVED_HANDLES: Shape[] = [
  memoryStream,
  cursorInStruct,
  borrowerInCpp("std::string_view @part(@object);", "@part[2]"),
  borrowerInCpp("auto second = [=] { return @object[2]; };", "second()"),
  borrowerInCpp("auto last = $finally([&] { puts(@object); });", "-2"),
  borrowerInCpp("char &@part = *@object;", "@part"),
  cleanupAttribute,
  unnamedTokenized,
  descriptorRead,
  descriptorReturned,
  streamOnLentDescriptor,
  tokenizer,
  directoryEntry,
  guardOnMember,
];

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

export const KEPT_ON_PURPOSE: Shape[] = [
  lockOfTheProcess,
  fieldThatOutlives,
  memberThatOutlives,
  keptAs("char **$pending", "$pending = &@object->title;", "(struct $record *)$pending"),
  keptAs("unsigned long $pending", "$pending = (unsigned long)@object | 1;", "(struct $record *)($pending - 1)"),
  leaseForLater,
];

const unwrittenResult = inEither((kit) => {
  const [nothing, test] = kit.oneOf(["0", "@total <= 0"], ["0", "!@total"], ["-1", "@total < 1"]);
  return {
    source: `
      static int $gather(int wanted, int **out) {
        int *found = ${kit.cast("int *")}malloc(sizeof *found);
        if (!found)
          return ${nothing};
        *found = wanted - 1;
        int length = *found;
        if (length == 1) {
          free(found);
          return ${nothing};
        }
        *out = found;
        return length;
      }
      int $run(int @mode) {
        int *@object;
        int @total = $gather(@mode, &@object);
        ${effects(kit)}
        if (${test})
          return 0;
        @total += *@object;
        free(@object);
        return @total;
      }`,
  };
});

const setOnOneBranch = inEither((kit) => {
  const { type, acquire, value, release } = heapBlock(kit);
  const wanted = kit.oneOf("@mode % 2", "@mode & 1", "$wants(@mode)");
  return {
    source: `
      int $wants(int number);
      int $run(int @mode) {
        int @total = 0;
        ${type}@object;
        if (${wanted}) {
          @object = ${acquire};
          if (!@object)
            return -1;
          @total = ${value};
        }
        ${effects(kit)}
        if (@mode == ${kit.newPath()} || ${kit.when()})
          return -2;
        if (${wanted})
          ${release}
        return @total;
      }`,
    unseen: "int $wants(int number) { return number % 2; }",
  };
});

export const UNSET_POINTERS: Shape[] = [unwrittenResult, setOnOneBranch];

const hiddenPointer = inEither((kit) => {
  const inner = kit.oneOf('char @object[8] = "inner";', 'char word[] = "inner", *@object = word;');
  return { source: exitWith(kit, LIST, `${inner}\nputs(@object);`, "-2") };
});

const releaserAsParameter = inEither((kit) => {
  const [resource, name] = kit.oneOf([heapBlock(kit), "free"], [STREAM, "fclose"]);
  return {
    source: `
      int $run(int @mode, int ${name}) {
        ${acquisition(resource)}
        int @total = ${resource.value};
        ${effects(kit)}
        return @total + ${name};
      }`,
    drive: "show($run(path, 5));",
  };
});

const releaserAsMethod = inCpp((kit) => ({
  source: `
    struct $Channel {
      void close(int reason) { printf("closed for %d\\n", reason > 0); }
      int probe(int @mode) {
        int @object = open("input.txt", O_RDONLY);
        if (@object < 0)
          return -1;
        int @total = (int)lseek(@object, @mode, SEEK_SET);
        ${effects(kit)}
        return @total;
      }
    };`,
  drive: "show($Channel().probe(path));",
}));

export const SHADOWED_NAMES: Shape[] = [hiddenPointer, releaserAsParameter, releaserAsMethod];
