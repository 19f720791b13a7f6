/** Edits that change how a heap program is put together, and not what it does. */
import {
  ITEM,
  linesOf,
  textOf,
  when,
  type HeapProgram,
  type Routine,
  type Statement,
  type Variable,
} from "../../tools/heap/program.js";
import { pick, type Random } from "../../tools/load/random.js";

export type Restructuring = (program: HeapProgram, random: Random) => HeapProgram;

/** Inner blocks first. */
function mapBlocks(block: Statement[], edit: (block: Statement[]) => Statement[]): Statement[] {
  return edit(
    block.map((statement) => {
      if (typeof statement === "string") return statement;
      const body = mapBlocks(statement.body, edit);
      return statement.kind === "if"
        ? { ...statement, body, otherwise: mapBlocks(statement.otherwise, edit) }
        : { ...statement, body };
    }),
  );
}

function mapTexts(block: Statement[], edit: (text: string) => string) {
  return mapBlocks(block, (statements) =>
    statements.map((statement) => {
      if (typeof statement === "string") return edit(statement);
      return statement.kind === "if"
        ? { ...statement, test: edit(statement.test) }
        : { ...statement, head: edit(statement.head) };
    }),
  );
}

function mapRoutines(program: HeapProgram, edit: (routine: Routine) => Routine) {
  return { ...program, callees: program.callees.map(edit), root: edit(program.root) };
}

export const swapArms: Restructuring = (program, random) =>
  mapRoutines(program, (routine) => ({
    ...routine,
    body: mapBlocks(routine.body, (block) =>
      block.map((one) =>
        typeof one !== "string" && one.kind === "if" && random() < 0.7
          ? when(`!(${one.test})`, one.otherwise, one.body)
          : one,
      ),
    ),
  }));

const VERBS = "free destroy release unref put new alloc create dup get find print add take init xq".split(" ");

export const renameCallees: Restructuring = (program, random) => {
  const names = new Map(program.callees.map(({ name }, at) => [name, `$g${at}_${pick(random, VERBS)}`]));
  const rename = (text: string) => text.replace(/\$\w+/g, (name) => names.get(name) ?? name);
  return mapRoutines(program, (routine) => ({
    ...routine,
    name: rename(routine.name),
    body: mapTexts(routine.body, rename),
  }));
};

/** Each release or use goes through a copy that is made just before it, half of the time. */
export const copyPointers: Restructuring = (program, random) =>
  mapRoutines(program, (routine) => {
    const locals = [...routine.locals];
    const copy = (statement: Statement) => {
      const match =
        typeof statement === "string" && /^(free\(|sum \+= |return |)(.+?)(\);|->value\b.*)$/.exec(statement);
      const [, before, pointer, after] = match || [];
      const isWhole = (before === "free(") === (after === ");") && !/ |^memset/.test(pointer);
      if (!match || !isWhole || random() < 0.5) return [statement];
      const name = `copy${locals.length}`;
      locals.push({ type: ITEM, name });
      return [`${name} = ${pointer};`, before + name + after];
    };
    return { ...routine, body: mapBlocks(routine.body, (block) => block.flatMap(copy)), locals };
  });

const JUMPS = /\b(return|goto|break)\b|^ *out:/m;

/** Moves one run of the root's statements into a callee, which gets the address of each variable that it may write. */
export const extractFunction: Restructuring = (program, random) => {
  const runs: Statement[][] = [];
  mapBlocks(program.root.body, (block) => {
    const start = Math.floor(random() * block.length);
    runs.push(block.slice(start, start + 1 + Math.floor(random() * 3)));
    return block;
  });
  const texts = runs.map((run) => linesOf(run).join("\n"));
  const text = pick(
    random,
    texts.filter((one) => one && !JUMPS.test(one)),
  );
  if (text === undefined) return program;

  const run = runs[texts.indexOf(text)];
  const { root } = program;
  const used = [...root.parameters, ...root.locals].filter(({ name }) => new RegExp(`\\b${name}\\b`).test(text));
  const isWritten = ({ name, length }: Variable) =>
    !length && new RegExp(`&${name}\\b(?![-[])|\\b${name}( \\+?= |\\+\\+|\\.)`).test(text);
  const written = used.filter(isWritten).map(({ name }) => name);
  const callee = {
    name: "$part",
    returns: "void",
    parameters: used.map((one) => ({ name: one.name, type: one.length || isWritten(one) ? `${one.type}*` : one.type })),
    locals: [],
    body: mapTexts(run, (line) => line.replace(/\w+/g, (word) => (written.includes(word) ? `(*${word})` : word))),
  };
  const call = `$part(${used.map((one) => (isWritten(one) ? "&" : "") + one.name).join(", ")});`;
  const body = mapBlocks(root.body, (block) => {
    const start = block.findIndex((_, at) => linesOf(block.slice(at, at + run.length)).join("\n") === text);
    return start < 0 ? block : block.toSpliced(start, run.length, call);
  });
  return { ...program, callees: [...program.callees, callee], root: { ...root, body } };
};

/** Puts a call to code out of reach before each statement of the root, and so never last in a branch. */
export const callUnknownCode: Restructuring = (program, random) => {
  // What is handed a counted object before its release may take a reference, and then nothing is released.
  const isCounted = textOf(program.root).includes("->users");
  const pointers = program.root.locals
    .filter(({ type, length }) => type === ITEM && !length && !isCounted)
    .map(({ name }) => name);
  const call = () => pick(random, ["$ask();", "$notify(count);", `$inspect(${pick(random, pointers) ?? "NULL"});`])!;
  const body = mapBlocks(program.root.body, (block) => block.flatMap((statement) => [call(), statement]));
  return { ...program, root: { ...program.root, body } };
};
