/** Leaks where something that is derived from the object is still needed at the exit, or beyond it. */
import { inCpp, inEither, type Kit, type Shape } from "../draft.js";
import { effects, onNewPath } from "../ingredients.js";
import { acquisition, DIRECTORY, STREAM, type Resource } from "../resources.js";
import { leakingRoutine } from "../routine.js";

export const LIST: Resource = {
  type: "char *",
  acquire: 'strdup("4:18:60")',
  failed: "!@object",
  value: "@object[0]",
  release: "free(@object);",
};

/** `derive` runs at the exit that leaks, and `result` still needs what it made. */
export function exitWith(kit: Kit, resource: Resource, derive: string, result: string): string {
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

const fieldReturned = inCpp((kit) => ({
  source: `
    struct $Page {
      ~$Page() { delete[] text; }
      char *text = new char[4]{'a'};
    };
    const char *$run(int @mode) {
      auto *@object = new $Page;
      ${effects(kit)}
      return @object->text;
    }`,
  drive: "puts($run(path));",
}));

const descriptorInField = inEither((kit) => {
  const [field, read] = kit.oneOf(["fd", "fd"], ["fds[2]", "fds[0]"]);
  return {
    source: `
      struct $source {
        int ${field};
      };
      static struct $source *$source_new(void) {
        struct $source *made = ${kit.cast("struct $source *")}malloc(sizeof *made);
        if (made)
          made->${read} = open("input.txt", O_RDONLY);
        return made;
      }
      void $source_free(struct $source *source) {
        close(source->${read});
        free(source);
      }
      int $run(int @mode) {
        struct $source *@object = $source_new();
        if (!@object)
          return -1;
        return @object->${read};
      }`,
    drive: "show(lseek($run(path), 0, SEEK_END));",
  };
});

const descriptorInPath = inEither((kit) => ({
  source: `
    int $run(int @mode, char *name) {
      int @object = open("input.txt", O_RDONLY);
      if (@object < 0)
        return -1;
      ${effects(kit)}
      snprintf(name, 32, "/dev/fd/%d", @object);
      return 0;
    }`,
  drive: "char name[32]; show($run(path, name)); show(access(name, R_OK));",
}));

export const DERIVED_HANDLES: Shape[] = [
  fieldReturned,
  descriptorInField,
  descriptorInPath,
  memoryStream,
  cursorInStruct,
  borrowerInCpp("std::string_view @part(@object);", "@part[2]"),
  borrowerInCpp("auto peek = [=] { return @object[2]; };", "peek()"),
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
