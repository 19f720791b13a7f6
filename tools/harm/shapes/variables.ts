/** Leaks at an exit where the pointer may be unset, or where a name means something else. */
import { inCpp, inEither, type Shape } from "../draft.js";
import { effects } from "../ingredients.js";
import { acquisition, heapBlock, STREAM } from "../resources.js";
import { exitWith, LIST } from "./derived.js";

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
