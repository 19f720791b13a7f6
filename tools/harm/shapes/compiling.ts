/** Leaks whose nearest repair does not compile. */
import { inCpp, inEither, type Kit, type Shape } from "../draft.js";
import { effects } from "../ingredients.js";

/** A class with no destructor, which `copy` copies without naming it. */
const copiedThrough = (holder: string, copy: string): Shape =>
  inCpp((kit) => ({
    source: `
      class $Buffer {
      public:
        $Buffer() : bytes_(new char[${kit.oneOf(4, 16, 64)}]()) {}
        int front() const { return bytes_[0]; }
      private:
        char *bytes_;
      };
      ${holder}
      int $run(int @mode) {
        $Holder @object;
        ${effects(kit)}
        ${copy}
      }`,
  }));

const MEMBER = "struct $Holder {\n$Buffer buffer;\n};";

export const NEEDED_COPIES: Shape[] = [
  copiedThrough(MEMBER, "auto @other = @object;\nreturn @other.buffer.front();"),
  copiedThrough(MEMBER, "return [=] { return @object.buffer.front(); }();"),
  copiedThrough("struct $Holder : $Buffer {\nint tag = 1;\n};", "$Holder @other(@object);\nreturn @other.front();"),
  copiedThrough("using $Holder = $Buffer;", "auto @other = @object;\nreturn @other.front();"),
];

function generic(kit: Kit, head: string, result: string, last: string): string {
  return `
    ${head} {
      int *@object = new int[3]();
      ${effects(kit)}
      if (${kit.when()})
        return ${result};
      delete[] @object;
      return ${last};
    }`;
}

export const VOID_RESULTS: Shape[] = [
  inCpp((kit) => ({
    source: generic(kit, "template <typename R>\nR $run(int @mode)", "static_cast<R>(@object[1])", "R()"),
    drive: "show($run<long>(path)); $run<void>(path);",
  })),
  inCpp((kit) => ({
    source: generic(kit, "template <class F>\nauto $run(int @mode, F then)", "then(@object[0])", "then(-1)"),
    drive: "show($run(path, [](int n) { return n; })); $run(path, [](int n) { show(n); });",
  })),
  inCpp((kit) => ({
    source: `template <class R>\nstruct $Job {\n${generic(kit, "R run(int @mode, R (*then)(long))", "then(*@object)", "then(5)")}\n};`,
    drive: "$Job<void>().run(path, show);",
  })),
  inCpp((kit) => ({
    source: `typedef void $Nothing;\nvoid $report(int number);\n${generic(kit, "$Nothing $run(int @mode)", "$report(@object[2])", "$report(1)")}`,
    unseen: "void $report(int number) { show(number); }",
    drive: "$run(path);",
  })),
];

/** The change gives the releaser the parameters `after`, and drops one call of it. */
const resigned = (after: string, passed: string, body = "free(node);"): Shape =>
  inEither((kit) => {
    const drop = kit.oneOf("$node_free", "$node_destroy", "$put_node");
    return {
      source: `
        struct $node {
          int id;
        };
        static struct $node *$node_new(void) {
          return ${kit.cast("struct $node *")}calloc(1, sizeof(struct $node));
        }
        + static void ${drop}(struct $node *node) {
        + free(node);
        - static void ${drop}(${after}) {
        - ${body}
        }
        int $run(int @mode) {
          struct $node *@object = $node_new();
          if (!@object)
            return -1;
          if (${kit.when()}) {
            ${effects(kit)}
            + ${drop}(@object);
            return -2;
          }
          int @total = @object->id;
          + ${drop}(@object);
          - ${drop}(${passed});
          return @total;
        }`,
      isChange: true,
    };
  });

/** The old call still compiles, with its arguments the wrong way round. */
const swappedParameters = inEither((kit) => ({
  source: `
    + static void $pool_free(void *pool, void *block) {
    - static void $pool_free(void *block, void *pool) {
      free(block);
    }
    int $run(void *pool, int @mode) {
      char *@object = strdup("pooled");
      if (!@object)
        return -1;
      if (${kit.when()}) {
        + $pool_free(pool, @object);
        return -2;
      }
      puts(@object);
      + $pool_free(pool, @object);
      - $pool_free(@object, pool);
      return 0;
    }`,
  drive: "int pool; show($run(&pool, path));",
  isChange: true,
}));

/** The change drops the test round a release, and the field that it read. Another struct has a field of that name. */
const outdatedGuard = inEither((kit) => {
  const field = kit.oneOf("size", "valid", "id");
  return {
    source: `
      struct $ticket {
        + int ${field};
        int slot;
      };
      struct $queue {
        int ${field};
      };
      int $peek(struct $queue *queue) {
        return queue->${field};
      }
      void $ticket_free(struct $ticket ticket);
      void $unload(struct $ticket @object) {
        + if (@object.${field} > 0)
        $ticket_free(@object);
      }`,
    unseen: "void $ticket_free(struct $ticket ticket) { show(ticket.slot); }",
    drive: "struct $ticket ticket = {path + 1}; $unload(ticket);",
    isChange: true,
  };
});

export const OUTDATED_CALLS: Shape[] = [
  swappedParameters,
  outdatedGuard,
  resigned("struct $node *node, int flags", "@object, 0"),
  resigned("const char *why, struct $node *node", '"finished", @object'),
  resigned("struct $node **slot", "&@object", "free(*slot);"),
];
