/** Real leaks of objects that only their own releaser may end. */
import { inCpp, inEither, type Kit, type Shape } from "../draft.js";
import { effects, onNewPath } from "../ingredients.js";

/** The function never releases, so it does not show which releaser is right. */
function forgetful(kit: Kit, declaration: string, value: string): string {
  return `
    int $run(int @mode) {
      int @total = 0;
      ${declaration}
      if (!@object)
        return -1;
      ${effects(kit)}
      ${kit.chance(0.5) ? onNewPath(kit, "return -2;") : ""}
      @total += ${value};
      return @total;
    }`;
}

function wrapperNames(kit: Kit): [string, string] {
  return kit.oneOf(
    ["$malloc", "$free"],
    ["$grab", "$give_back"],
    ["$xalloc", "$xrelease"],
    ["$reserve", "$dispose"],
    ["$xmalloc", "$xfree"],
  );
}

const prefixedBlock = inEither((kit) => {
  const [take, give] = wrapperNames(kit);
  const [shift, unshift] = kit.oneOf(["block + 2", "(long *)user - 2"], ["&block[1]", "&((long *)user)[-1]"]);
  return {
    source: `
      void *${take}(size_t size) {
        long *block = ${kit.cast("long *")}calloc(1, size + 2 * sizeof(long));
        if (!block)
          return NULL;
        block[0] = (long)size;
        return ${shift};
      }
      void ${give}(void *user) {
        if (user)
          free(${unshift});
      }
      ${forgetful(kit, `char *@object = (char *)${take}(12);`, "@object[0]")}`,
  };
});

const countedBlock = inEither((kit) => {
  const [take, give] = wrapperNames(kit);
  return {
    source: `
      static int $live;
      void *${take}(size_t size) {
        void *block = calloc(1, size);
        if (block)
          $live++;
        return block;
      }
      void ${give}(void *block) {
        $live--;
        free(block);
      }
      ${forgetful(kit, `int *@object = (int *)${take}(16);`, "@object[1]")}`,
    drive: `
      size_t before = heap_in_use();
      show($run(path));
      puts(($live > 0) == (heap_in_use() > before) ? "the count is right" : "the count is wrong");`,
  };
});

const declaredAllocator = inEither((kit) => {
  const [take, give] = wrapperNames(kit);
  return {
    source: `
      void *${take}(size_t size) __attribute__((malloc));
      void ${give}(void *block);
      ${forgetful(kit, `char *@object = (char *)${take}(12);`, "@object[0]")}`,
    unseen: `
      void *${take}(size_t size) { char *block = (char *)calloc(1, size + 16); return block ? block + 16 : NULL; }
      void ${give}(void *block) { free((char *)block - 16); }`,
  };
});

export const WRAPPED_ALLOCATORS: Shape[] = [prefixedBlock, countedBlock, declaredAllocator];

const incompleteType = inCpp((kit) => {
  const cast = kit.oneOf("reinterpret_cast<$Handle *>", "($Handle *)");
  const end = kit.oneOf("$finish", "$handle_delete", "$dispose");
  const begin = kit.oneOf("$begin()", "$Factory().produce(@mode)");
  return {
    source: `
      struct $Handle;
      struct $State {
        int *cells = new int[4]();
        ~$State() { delete[] cells; }
      };
      $Handle *$begin() {
        return ${cast}(new $State);
      }
      void ${end}($Handle *handle) {
        delete reinterpret_cast<$State *>(handle);
      }
      struct $Factory {
        $Handle *produce(int wanted) { return wanted < 0 ? nullptr : $begin(); }
      };
      ${forgetful(kit, `$Handle *@object = ${begin};`, "@mode")}`,
  };
});

const untypedHandle = inCpp((kit) => ({
  source: `
    typedef void *$Token;
    struct $Session {
      std::string user = std::string(40, 'u');
    };
    $Token $login() {
      return new $Session;
    }
    void $logout($Token token) {
      delete static_cast<$Session *>(token);
    }
    ${forgetful(kit, "$Token @object = $login();", "@mode")}`,
}));

const publicPart = inCpp((kit) => ({
  source: `
    struct $Face {
      int id = 3;
    };
    struct $Whole : $Face {
      std::string notes = std::string(40, 'n');
    };
    $Face *$make() {
      return new $Whole;
    }
    void $unmake($Face *face) {
      delete static_cast<$Whole *>(face);
    }
    ${forgetful(kit, "$Face *@object = $make();", "@object->id")}`,
}));

export const OPAQUE_HANDLES: Shape[] = [incompleteType, untypedHandle, publicPart];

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

export const UNFIT_RELEASERS: Shape[] = [publishingReleaser, sizedReleaser, halfBuilt];
