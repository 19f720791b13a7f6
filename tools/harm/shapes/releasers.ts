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
