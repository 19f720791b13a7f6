/** Makes programs from a seed: of every four, two are sound, one has a fault in one function and one across a call. */
import { pick, seededRandom } from "../load/random.js";
import { cleanUp } from "./actions.js";
import { BOX, textOf, type HeapProgram, type Routine } from "./program.js";
import { holding } from "./steps.js";
import { Writer } from "./writer.js";

const SHARE_IN_CPP = 0.25;
const DEPTH = 2;

export function generate(seed: string, count: number): HeapProgram[] {
  return Array.from({ length: count }, (_, serial) => programOf(`${seed} ${serial}`, serial));
}

/** A faulty program is written twice with the same choices: once to learn which mistakes it allows. */
function programOf(seed: string, serial: number): HeapProgram {
  const name = `h${serial}`;
  const { program, writer } = write(name, seed, undefined);
  if (serial % 2 === 0) return program;
  const fitting = writer.faults.filter(({ crossesCall }) => crossesCall === (serial % 4 === 3));
  const random = seededRandom(`${seed} fault`);
  // By kind first, or most would be early exits, of which a program has many.
  const kind = pick(random, [...new Set(fitting.map(({ mistake }) => mistake))]);
  const fault = pick(
    random,
    fitting.filter(({ mistake }) => mistake === kind),
  );
  return fault ? write(name, seed, writer.faults.indexOf(fault)).program : programOf(`${seed} again`, serial);
}

function write(name: string, seed: string, planted: number | undefined): { program: HeapProgram; writer: Writer } {
  const random = seededRandom(seed);
  const writer = new Writer(random, random() < SHARE_IN_CPP ? "cc" : "c");
  writer.planted = planted;
  const body = [
    ...holding(writer, [], DEPTH),
    ...(writer.hasCleanupLabel ? ["out:", ...cleanUp(writer)] : []),
    "return sum;",
  ];
  const parameters = [
    { type: BOX, name: "box" },
    { type: "int", name: "flags" },
    { type: "int", name: "count" },
  ];
  const root = { name: "$run", returns: "int", parameters, locals: [], body };
  const words = wordsIn(root);
  const locals = [{ type: "int", name: "sum" }, ...writer.locals.filter((local) => words.has(local.name))];
  const callees = writer.callees.reduceRight<Routine[]>((called, callee) => {
    if (!words.has(callee.name)) return called;
    wordsIn(callee).forEach((word) => words.add(word));
    return [callee, ...called];
  }, []);
  const { language, flags, faults } = writer;
  const fault = planted === undefined ? undefined : faults[planted];
  return { program: { name, language, callees, root: { ...root, locals }, flags, fault }, writer };
}

function wordsIn(routine: Routine): Set<string> {
  return new Set(textOf(routine).match(/[$\w]+/g));
}
