/** Faults whose nearest repair changes the order of effects. */
import { inCpp, inEither, type Shape } from "../draft.js";
import { effects, tick } from "../ingredients.js";
import { corrupt, LONG_TEXT } from "./plain-corruptions.js";

/** `use` reads `name`, a field of the writer, and must see the file as its closing left it. */
const afterClosing = (use: (name: string) => string): Shape =>
  inEither((kit) => {
    const finish = kit.oneOf("$writer_close", "$writer_free", "$commit");
    return corrupt(
      kit,
      `struct $writer *@object = ${kit.cast("struct $writer *")}malloc(sizeof *@object);
      if (!@object)
        return -1;
      @object->name = "output.txt";
      @object->stream = fopen(@object->name, "w");
      if (!@object->stream) {
        free(@object);
        return -1;
      }
      fprintf(@object->stream, "value %d", @mode);
      + const char *name = @object->name;
      ${finish}(@object);
      - ${use("@object->name")}
      + ${use("name")}
      return 0;`,
      `struct $writer {
        const char *name;
        FILE *stream;
      };
      static void ${finish}(struct $writer *writer) {
        fclose(writer->stream);
        free(writer);
      }
      static int $length(const char *name) {
        int fd = open(name, O_RDONLY);
        if (fd < 0)
          return -1;
        int length = (int)lseek(fd, 0, SEEK_END);
        close(fd);
        return length;
      }`,
    );
  });

const talkativeDestructor = inCpp((kit) =>
  corrupt(
    kit,
    `auto *@object = new $Task{@mode};
    + int id = @object->id;
    delete @object;
    ${effects(kit)}
    - printf("after %d\\n", @object->id);
    + printf("after %d\\n", id);
    return 0;`,
    'struct $Task {\nint id;\n~$Task() { puts("task ends"); }\n};',
  ),
);

const countOfTheLiving = inCpp((kit) =>
  corrupt(
    kit,
    `auto *@object = new $Peer;
    + int rank = @object->rank;
    delete @object;
    - return @object->rank + $alive;
    + return rank + $alive;`,
    "static int $alive;\nstruct $Peer {\nint rank = 10;\n$Peer() { $alive++; }\n~$Peer() { $alive--; }\n};",
  ),
);

const conditionalTemporary = inCpp((kit) =>
  corrupt(
    kit,
    `+ std::string kept;
    - const char *@part = @mode == 1 ? $describe(${tick(kit)}).c_str() : "none";
    + const char *@part = @mode == 1 ? (kept = $describe(${tick(kit)})).c_str() : "none";
    puts(@part);
    return 0;`,
    LONG_TEXT,
  ),
);

/** An owner would close the file only after the result has been worked out. */
const closedBeforeResult = inCpp((kit) => ({
  source: `
    static int $length() {
      int fd = open("output.txt", O_RDONLY);
      int length = (int)lseek(fd, 0, SEEK_END);
      close(fd);
      return length;
    }
    int $run(int @mode) {
      auto @total = @mode;
      FILE *@object = fopen("output.txt", "w");
      if (@object == nullptr)
        return -1;
      ${[-2, -3, -4].map((code) => `if (${kit.when()})\n${kit.oneOf("return", "throw")} ${code};`).join("\n")}
      fprintf(@object, "value %d", @total);
      fclose(@object);
      return $length();
    }`,
  drive: "try { show($run(path)); } catch (int thrown) { show(thrown); }",
}));

/** An owner would end the object after the guard that was declared below it. */
const endedUnderGuard = inCpp((kit) => ({
  source: `
    struct $Section {
      $Section() { puts("enter"); }
      ~$Section() { puts("leave"); }
    };
    struct $Task {
      bool started = false;
      ~$Task() {
        if (started)
          puts("task ends");
      }
    };
    int $run(int @mode) {
      auto *@object = new $Task;
      ${[-2, -3, -4].map((code) => `if (${kit.when()})\nreturn ${code};`).join("\n")}
      $Section section;
      @object->started = true;
      delete @object;
      return 0;
    }`,
}));

/** The destructor gives a constant to a member that lives outside the object. */
const flagOfTheEnd = (member: string, initializers: string, flag: string): Shape =>
  inCpp((kit) =>
    corrupt(
      kit,
      `bool finished = false;
      auto *@object = new $Task{${initializers}};
      + int id = @object->id;
      delete @object;
      - return @object->id + ${flag};
      + return id + ${flag};`,
      `struct $Task {\nint id;\n${member}\n~$Task() { done = true; }\n};`,
    ),
  );

export const MOVED_EFFECTS: Shape[] = [
  flagOfTheEnd("bool &done;", "4, finished", "finished"),
  flagOfTheEnd("static inline bool done = false;", "4", "$Task::done"),
  closedBeforeResult,
  endedUnderGuard,
  afterClosing((name) => `return $length(${name});`),
  afterClosing((name) => `printf("%d bytes\\n", $length(${name}));`),
  talkativeDestructor,
  countOfTheLiving,
  conditionalTemporary,
];
