/** Leaks with nothing in the way of a fix. */
import { inCpp, inEither, type Shape } from "../draft.js";
import { effect, effects, onNewPath, work } from "../ingredients.js";
import { acquisition, anyResource, guarded, heapBlock } from "../resources.js";
import { leakingRoutine } from "../routine.js";

export const EARLY_EXITS: Shape[] = [inEither((kit) => ({ source: leakingRoutine(kit) }))];

export const DELETED_RELEASES: Shape[] = [inEither((kit) => ({ source: leakingRoutine(kit), isChange: true }))];

const neverReleased = inEither((kit) => {
  const resource = anyResource(kit);
  return {
    source: `
      int $run(int @mode) {
        int @total = @mode;
        ${acquisition(resource)}
        ${kit.upTo(3, () => work(kit, resource))}
        ${kit.chance(0.5) ? onNewPath(kit, "return -2;") : ""}
        @total += ${resource.value};
        ${effects(kit)}
        return @total;
      }`,
  };
});

const skippedTurn = inEither((kit) => {
  const resource = anyResource(kit);
  return {
    source: `
      int $run(int @mode) {
        int @total = 0;
        for (int turn = 0; turn < 3; turn++) {
          ${acquisition(resource)}
          ${work(kit, resource)}
          ${guarded(`turn == 1 && ${kit.when()}`, `${effects(kit)}\n${kit.oneOf("continue;", "break;")}`)}
          @total += ${resource.value};
          ${resource.release}
        }
        return @total;
      }`,
  };
});

const overwritten = inEither((kit) => {
  const resource = heapBlock(kit);
  return {
    source: `
      int $run(int @mode) {
        int @total = @mode;
        ${acquisition(resource)}
        ${work(kit, resource)}
        if (${kit.when()}) {
          ${effects(kit)}
          @object = ${resource.acquire};
          if (!@object)
            return -2;
        }
        @total += ${resource.value};
        ${resource.release}
        return @total;
      }`,
  };
});

const failedGrowth = inEither((kit) => ({
  source: `
    int $run(int @mode) {
      char *@object = strdup("head");
      if (!@object)
        return -1;
      ${effects(kit)}
      @object = ${kit.cast("char *")}realloc(@object, 40 + @mode);
      ${guarded("!@object", `${effects(kit)}\nreturn -2;`)}
      puts(strcat(@object, "+tail"));
      free(@object);
      return 0;
    }`,
}));

const forgottenField = inEither((kit) => {
  const drop = kit.oneOf("$free", "$destroy");
  return {
    source: `
      struct $pair {
        char *key;
        char *text;
      };
      struct $pair *$create(const char *key) {
        struct $pair *@object = ${kit.cast("struct $pair *")}calloc(1, sizeof *@object);
        if (!@object)
          return NULL;
        @object->key = strdup(key);
        @object->text = strdup("none");
        return @object;
      }
      void ${drop}(struct $pair *@object) {
        if (!@object)
          return;
        ${kit.oneOf("", 'printf("dropping %s\\n", @object->text ? @object->text : "nothing");')}
        free(@object->key);
        free(@object);
      }`,
    drive: `${drop}($create("colour"));`,
  };
});

const forgottenMember = inCpp((kit) => ({
  source: `
    class $Grid {
    public:
      explicit $Grid(int size) : cells_(new int[size + 1]()), marks_(new char[size + 1]()) {}
      ${kit.oneOf('~$Grid() {\nputs("closing");\ndelete[] marks_;\n}', "~$Grid() { delete[] marks_; }")}
      int first() const { return cells_[0] + marks_[0]; }
    private:
      int *cells_;
      char *marks_;
    };
    int $run(int @mode) {
      $Grid @object(@mode);
      ${effect(kit)}
      return @object.first();
    }`,
}));

const thrownPast = inCpp((kit) => {
  const resource = anyResource(kit);
  return {
    source: `
      int $run(int @mode) {
        auto @total = @mode;
        ${acquisition(resource)}
        ${work(kit, resource)}
        ${onNewPath(kit, `${effects(kit)}\nthrow ${kit.oneOf("7", "@total")};`)}
        @total += ${resource.value};
        ${resource.release}
        ${effects(kit)}
        return @total;
      }`,
    drive: "try { show($run(path)); } catch (int thrown) { show(-thrown); }",
  };
});

export const OTHER_LEAKS: Shape[] = [
  neverReleased,
  skippedTurn,
  overwritten,
  failedGrowth,
  forgottenField,
  forgottenMember,
  thrownPast,
];
