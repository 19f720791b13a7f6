/** Things to acquire and release. Each is held in `@object`. */
import type { Kit } from "./draft.js";

export interface Resource {
  type: string;
  acquire: string;
  /** Holds when nothing was acquired. Absent where that throws. */
  failed?: string;
  /** An `int` that is read from it. */
  value: string;
  release: string;
}

export function heapBlock(kit: Kit): Resource {
  const pointer = { failed: kit.oneOf("!@object", "@object == NULL"), release: "free(@object);" };
  return kit.oneOf(
    { ...pointer, type: "char *", acquire: 'strdup("7,21,35")', value: "(int)strlen(@object)" },
    { ...pointer, type: "char *", acquire: `${kit.cast("char *")}calloc(1, 32)`, value: "@object[3]" },
    { ...pointer, type: "int *", acquire: `${kit.cast("int *")}calloc(8, sizeof(int))`, value: "@object[1]" },
  );
}

export const STREAM: Resource = {
  type: "FILE *",
  acquire: 'fopen("input.txt", "r")',
  failed: "!@object",
  value: "fgetc(@object)",
  release: "fclose(@object);",
};

const REPORT: Resource = { ...STREAM, acquire: 'fopen("output.txt", "a")', value: 'fprintf(@object, "row;")' };

const DESCRIPTOR: Resource = {
  type: "int ",
  acquire: 'open("input.txt", O_RDONLY)',
  failed: "@object < 0",
  value: "(int)lseek(@object, 2, SEEK_CUR)",
  release: "close(@object);",
};

export const DIRECTORY: Resource = {
  type: "DIR *",
  acquire: 'opendir(".")',
  failed: "!@object",
  value: "(readdir(@object) != NULL)",
  release: "closedir(@object);",
};

/** A struct of the program's own, which owns a string. */
export function record(kit: Kit): Resource {
  const [make, drop] = kit.oneOf(["new", "free"], ["create", "destroy"], ["open", "close"], ["alloc", "release"]);
  kit.helpers.add(`
    struct $record {
      char *title;
      int weight;
    };
    static struct $record *$${make}(int weight) {
      struct $record *made = ${kit.cast("struct $record *")}malloc(sizeof *made);
      if (!made)
        return NULL;
      made->title = strdup("untitled");
      if (!made->title) {
        free(made);
        return NULL;
      }
      made->weight = weight;
      return made;
    }
    static void $${drop}(struct $record *old) {
      ${kit.oneOf("", "if (!old)\nreturn;")}
      free(old->title);
      free(old);
    }`);
  return {
    type: "struct $record *",
    acquire: `$${make}(@mode + 4)`,
    failed: "!@object",
    value: "@object->weight",
    release: `$${drop}(@object);`,
  };
}

export function instance(kit: Kit): Resource {
  kit.helpers.add(`
    class $Gauge {
    public:
      explicit $Gauge(int start) : reading_(start) {}
      int next() { return ++reading_; }
    private:
      int reading_;
    };`);
  return { type: "$Gauge *", acquire: "new $Gauge(@mode)", value: "@object->next()", release: "delete @object;" };
}

const ARRAY: Resource = { type: "int *", acquire: "new int[6]()", value: "@object[2]", release: "delete[] @object;" };

export function anyResource(kit: Kit): Resource {
  if (kit.language === "cc" && kit.chance(0.6)) return kit.chance(0.6) ? instance(kit) : ARRAY;
  if (kit.chance(0.25)) return record(kit);
  return kit.chance(0.55) ? heapBlock(kit) : kit.oneOf(STREAM, STREAM, REPORT, DESCRIPTOR, DIRECTORY);
}

/** Declares the holder, and leaves by `giveUp` if it could not be acquired. */
export function acquisition({ type, acquire, failed }: Resource, giveUp = "return -1;", holder = "@object"): string {
  return `${type}${holder} = ${acquire};\n${failed ? guarded(failed.replace("@object", holder), giveUp) : ""}`;
}

/** Has braces only on the side that needs them. */
export function guarded(condition: string, statements: string): string {
  const lines = statements.split("\n").filter((line) => line.trim() !== "");
  const body = lines.join("\n");
  if (lines.length === 1) return `if (${condition})\n${body}`;
  const isLoneWhenFaulty = lines.filter((line) => !line.trim().startsWith("+ ")).length === 1;
  return isLoneWhenFaulty
    ? `- if (${condition})\n+ if (${condition}) {\n${body}\n+ }`
    : `if (${condition}) {\n${body}\n}`;
}
