/** Correct statements to put round a fault. None of them stands in the way of a fix. */
import type { Kit } from "./draft.js";
import { guarded, STREAM, type Resource } from "./resources.js";

const JOURNAL = `
  static void $note(const char *text) {
    FILE *journal = fopen("journal.txt", "a");
    if (journal) {
      fputs(text, journal);
      fclose(journal);
    }
  }`;

const TICK = `
  static int $ticks;
  static int $tick(void) {
    printf("tick %d\\n", ++$ticks);
    return $ticks;
  }`;

/** A call that prints, and gives another `int` each time. */
export function tick(kit: Kit): string {
  kit.helpers.add(TICK);
  return "$tick()";
}

/** One statement whose effect can be seen from outside. */
export function effect(kit: Kit): string {
  const word = kit.oneOf("begin", "checked", "stored", "skipped", "ready", "sent");
  return kit.oneOf(
    () => `puts("${word}");`,
    () => `printf("${word} %d\\n", @mode);`,
    () => `${tick(kit)};`,
    () => {
      kit.helpers.add(JOURNAL);
      return `$note("${word};");`;
    },
  )();
}

export function effects(kit: Kit): string {
  return kit.upTo(2, () => effect(kit));
}

/** Runs `statements` on one new path: under a test, in a loop or in a `switch`. */
export function onNewPath(kit: Kit, statements: string): string {
  const path = kit.newPath();
  const plain = (): string => guarded(`@mode == ${path}`, statements);
  return kit.oneOf(
    plain,
    plain,
    plain,
    () => `if (@mode >= ${path}) {\n${effect(kit)}\n${plain()}\n}`,
    () => `for (int i = 0; i < 3; i++) {\n@total += i;\n${guarded(`i == 1 && @mode == ${path}`, statements)}\n}`,
    () => `switch (@mode) {\ncase ${path}:\n${statements}\ndefault:\n@total++;\nbreak;\n}`,
  )();
}

/** Work on `@total` that leaves nothing behind: an inner name that hides an outer one, or a handle whose use ends. */
export function work(kit: Kit, resource: Resource): string {
  return kit.oneOf(
    () => effect(kit),
    () => `@total += ${resource.value};`,
    () => `printf("%d\\n", ${resource.value});`,
    () => `if (@total > 1) {\nint @status = ${tick(kit)};\n@total += @status;\n}`,
    () => briefHandle(resource),
  )();
}

function briefHandle({ type, value }: Resource): string {
  if (type === STREAM.type) return "{\nint fd = fileno(@object);\n@total += fd > 2;\n}";
  if (type === "char *")
    return "{\nconst char *@part = strchr(@object, ',');\n@total += @part ? atoi(@part + 1) : 0;\n}";
  return `@total += 2 * ${value};`;
}
