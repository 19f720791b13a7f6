/** Learns what is wrong with each program by running all of its paths under AddressSanitizer. */
import { fileURLToPath } from "node:url";
import { execute, type Behaviour, type Runnable } from "../harm/execute.js";
import { fileOf, sourceOf, textOf, type HeapProgram } from "./program.js";
import { MAX_COUNT } from "./steps.js";
import { sharedPlaces } from "./writer.js";

export type Truth = "clean" | "leak" | "use-after-free" | "double-free";

const PATHS = fileURLToPath(new URL("paths.h", import.meta.url));

/** Throws where the run contradicts the generator, which is a mistake in the generator. */
export function truthsOf(programs: HeapProgram[], scratch: string): Truth[] {
  const sources = programs.map((program): [Runnable, string] => [
    runnable(program),
    `#include "${PATHS}"\n${sourceOf(program)}`,
  ]);
  const behaviours = execute(sources, scratch);
  return programs.map((program, at) => {
    const output = outputOf(behaviours.get(sources[at]![0])!);
    const truth = truthIn(output);
    if (truth && (truth === "clean") === !program.fault) return truth;
    const meant = program.fault?.mistake ?? "no fault";
    throw new Error(`${fileOf(program)} was meant to show "${meant}":\n${sourceOf(program)}\n${output}`);
  });
}

function runnable(program: HeapProgram): Runnable {
  const { name, language, flags } = program;
  const outside = sharedPlaces().map(({ text }) => text);
  const driver = `
int $ask(void) { return choose(2); }
static void $once(void) {
  struct $box outer = {0}, inner = {0}, *box = &outer;
  box->inner = &inner;
  ${outside.map((place) => `${place} = ${filling(program, place)};`).join("\n")}
  $run(box, choose(${1 << flags}), choose(${MAX_COUNT + 1}));
  ${outside.map((place) => `free(${place});`).join("\n")}
}
static void $drive(int path) { run_every_path($once); }
`.replaceAll("$", `${name}_`);
  return { name, file: fileOf(program), language, driver, paths: 1, hasOwnHeaders: false };
}

/** A place that the program names starts both empty and filled, since the driver's allocation may fail too. */
function filling(program: HeapProgram, place: string): string {
  const isNamed = [program.root, ...program.callees].some((routine) =>
    textOf(routine).includes(place.replace("box", "")),
  );
  return isNamed ? "(struct $item *)calloc(2, sizeof(struct $item))" : "NULL";
}

function outputOf(behaviour: Behaviour): string {
  return "compileError" in behaviour ? behaviour.compileError : behaviour.runs.map(({ output }) => output).join("");
}

function truthIn(output: string): Truth | undefined {
  if (output.includes("AddressSanitizer: heap-use-after-free")) return "use-after-free";
  if (output.includes("AddressSanitizer: attempting double-free")) return "double-free";
  const leaking = /^\d+ paths, (\d+) leaking$/m.exec(output)?.[1];
  return leaking === undefined ? undefined : leaking === "0" ? "clean" : "leak";
}
