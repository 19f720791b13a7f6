/** Leaks at an exit that reports its failure through `errno`, of objects whose release overwrites that. */
import { inEither, type Kit, type Shape } from "../draft.js";
import { acquisition, STREAM, type Resource } from "../resources.js";
import { leakingRoutine } from "../routine.js";

/** Closing it fails, for the device has no room for what is buffered. */
const FULL_STREAM: Resource = { ...STREAM, acquire: 'fopen("/dev/full", "w")', value: 'fprintf(@object, "row;")' };

/** Its releaser removes a file that is not there. */
function spool(kit: Kit): Resource {
  const drop = kit.oneOf("$spool_free", "$spool_close");
  kit.helpers.add(`
    static int *$spool_new(void) {
      return ${kit.cast("int *")}calloc(4, sizeof(int));
    }
    static void ${drop}(int *spool) {
      unlink("input.txt/lock");
      free(spool);
    }`);
  return {
    type: "int *",
    acquire: "$spool_new()",
    failed: "!@object",
    value: "@object[0]",
    release: `${drop}(@object);`,
  };
}

const failing = (exit: (kit: Kit, tidy: string) => string): Shape =>
  inEither((kit) => {
    const resource = kit.chance(0.5) ? FULL_STREAM : spool(kit);
    const opening = `@total += ${resource.value};`;
    return {
      source: leakingRoutine(kit, { resource, opening, exit: (tidy) => exit(kit, tidy) }),
      unseen: "int $load(void) { errno = EIO; return -1; }",
    };
  });

/** `body` leaks the stream after a failed call, which `$run` then reports. */
const reportedAbove = (body: string, callers = "int $run(int @mode) {\nreturn $step(@mode);\n}"): Shape =>
  inEither(() => ({ source: `static int $step(int @mode) {\n${body}\n}\n${callers}` }));

const WRITING = `${acquisition(FULL_STREAM)}\n${FULL_STREAM.value};`;
const FAILS = '@mode == 1 && access("absent.txt", R_OK) < 0';
const FAILING_STEP = `${WRITING}\nif (${FAILS})\nreturn -1;\nfclose(@object);\nreturn 0;`;

export const ERRNO_EXITS: Shape[] = [
  reportedAbove(`${WRITING}\nif (!(${FAILS})) {\nfclose(@object);\nreturn 1;\n}\nreturn 0;`),
  reportedAbove(`for (int i = 0; i < 2; i++) {\n${WRITING}\nif (${FAILS})\nbreak;\nfclose(@object);\n}\nreturn @mode;`),
  reportedAbove(
    FAILING_STEP,
    `static void $complain(void) { perror("step"); }
    static void $attempt(int @mode) { if ($step(@mode) < 0) $complain(); }
    int $run(int @mode) { $attempt(@mode); return 0; }`,
  ),
  reportedAbove(
    FAILING_STEP,
    `static int $stage(int @mode) { return $step(@mode); }
    static int $job(int @mode) { return $stage(@mode); }
    int $run(int @mode) { return $job(@mode) < 0 ? errno : 0; }`,
  ),
  failing((kit, tidy) => `if (${kit.when()}) {\n${tidy}\nreturn access("absent.txt", R_OK);\n}`),
  failing((kit, tidy) => `if (access("absent.txt", R_OK) < 0) {\nif (${kit.when()}) {\n${tidy}\nreturn -1;\n}\n}`),
  failing((kit, tidy) => `switch (${kit.when()} ? unlink("absent.txt") : 0) {\ncase -1:\n${tidy}\nreturn -1;\n}`),
  failing((kit, tidy) => {
    kit.helpers.add("int $load(void);");
    return `if (${kit.when()} && $load() < 0) {\n${tidy}\nreturn -1;\n}`;
  }),
  failing((kit, tidy) => `if (${kit.when()} && access("absent.txt", R_OK) != 0) {\n${tidy}\nreturn -1;\n}`),
  failing((kit, tidy) => `if (${kit.when()}) {\n${tidy}\nerrno = ERANGE;\nreturn -1;\n}`),
  failing((kit, tidy) => `if (${kit.when()} && rename("absent.txt", "moved.txt") < 0) {\n${tidy}\nreturn -errno;\n}`),
  failing((kit, tidy) => {
    kit.helpers.add("static int $failure(void) {\nreturn -errno;\n}");
    return `if (${kit.when()} && unlink("absent.txt") < 0) {\n${tidy}\nreturn $failure();\n}`;
  }),
];
