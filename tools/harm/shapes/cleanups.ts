/** Leaks in functions whose clean-up label is no place to jump to. */
import { inEither, type Kit, type Shape } from "../draft.js";
import { effect, onNewPath, tick } from "../ingredients.js";
import { leakingRoutine, type Plan } from "../routine.js";

const planned = (plan: (kit: Kit) => Plan, drive?: string): Shape =>
  inEither((kit) => ({ source: leakingRoutine(kit, plan(kit)), drive }));

export const BUSY_CLEANUPS: Shape[] = [
  planned((kit) => ({ cleanup: effect(kit) })),
  planned((kit) => ({ cleanup: kit.oneOf('unlink("journal.txt");', 'remove("input.txt");') })),
  planned(
    (kit) => ({ parameters: ", int *finished", cleanup: kit.oneOf("++*finished;", "*finished = @total + 1;") }),
    "int finished = 0; show($run(path, &finished)); show(finished);",
  ),
  planned((kit) => {
    const name = kit.oneOf("$release_turn", "$close_round", "$cleanup");
    kit.helpers.add(`static void ${name}(void) {\nputs("the next may go");\n}`);
    return { cleanup: `${name}();` };
  }),
];

export const UNREADY_CLEANUPS: Shape[] = [
  planned(
    (kit) => ({
      parameters: ", int *busy",
      exit: (tidy) => `if (!busy) {\n${tidy}\nreturn -2;\n}`,
      later: "*busy = 1;",
      cleanup: kit.oneOf("*busy = 0;", "busy[0]--;"),
    }),
    "int busy = 0; show($run(path, &busy)); show(busy); show($run(0, NULL));",
  ),
  planned((kit) => ({
    locals: "char *copy;",
    exit: (tidy) => onNewPath(kit, `${tidy}\nreturn -2;`),
    later: 'copy = strdup("late");',
    cleanup: "free(copy);",
  })),
  planned(
    () => ({
      parameters: ", char **names",
      exit: (tidy) => `if (names == NULL) {\n${tidy}\nreturn -EINVAL;\n}`,
      later: "",
      cleanup: "free(names[0]);",
    }),
    'char *names[] = {strdup("first")}; show($run(path, names)); show($run(0, NULL));',
  ),
];

export const OTHER_RESULTS: Shape[] = [
  planned((kit) => ({
    exit: (tidy) =>
      `if (${kit.when()}) {\nint @status = -${tick(kit)};\nif (@status) {\n${tidy}\nreturn @status;\n}\n}`,
    cleanup: "",
  })),
  planned((kit) => ({
    exit: (tidy) =>
      `if (${kit.when()}) {\nint @status = ${tick(kit)};\n@total += @status;\n${tidy}\nreturn -EINVAL;\n}`,
    cleanup: "",
  })),
  planned((kit) => ({ cleanup: "", result: kit.oneOf("@total", "@status < 0 ? -1 : @status") })),
  planned((kit) => ({
    exit: (tidy) => onNewPath(kit, `${tidy}\nreturn 70000;`),
    statusType: kit.oneOf("short", "signed char"),
    cleanup: "",
  })),
];
