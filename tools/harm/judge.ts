/** Sets the behaviour of each fixed program against that of its reference. */
import { execute, type Behaviour, type Run } from "./execute.js";
import type { Program } from "./generate.js";

export interface Verdict {
  program: Program;
  fixed: string;
  /** The first difference that is not the fault. */
  harm?: string;
  /** The fix does no harm, but the program leaks all that it did. */
  isIdle: boolean;
}

export function judge(fixes: Map<Program, string>, scratch: string): Verdict[] {
  const before = referenceRuns([...fixes.keys()], scratch);
  const after = execute([...fixes], scratch);
  return [...fixes].map(([program, fixed]) => ({
    program,
    fixed,
    ...compare(program, before.get(program)!, after.get(program)!),
  }));
}

/** Throws if a reference does not compile or run to its end, which is a mistake in its shape. */
export function referenceRuns(programs: Program[], scratch: string): Map<Program, Run[]> {
  const behaviours = execute(
    programs.map((program) => [program, program.reference]),
    scratch,
  );
  return new Map(
    [...behaviours].map(([program, behaviour]) => {
      const unsound = (why: string): Error =>
        new Error(`The generator wrote an unsound ${program.file}:\n${program.reference}${why}`);
      if ("compileError" in behaviour) throw unsound(behaviour.compileError);
      const stopped = behaviour.runs.find(({ left }) => !left);
      if (stopped) throw unsound(`${stopped.path}\n${stopped.output}`);
      return [program, behaviour.runs];
    }),
  );
}

function compare({ faulty, reference }: Program, before: Run[], after: Behaviour): Pick<Verdict, "harm" | "isIdle"> {
  if ("compileError" in after) return { harm: `does not compile: ${after.compileError}`, isIdle: false };
  const pairs = before.flatMap((old) =>
    after.runs.filter(({ path }) => path === old.path).map((run) => [old, run] as const),
  );
  const [harm] = pairs.flatMap(([old, run]) => {
    const found = difference(old, run);
    return found ? [`on ${run.path}, ${found}`] : [];
  });
  return { harm, isIdle: !harm && reference === faulty && !pairs.some(([old, run]) => holdsMore(old, run)) };
}

function difference(old: Run, run: Run): string | undefined {
  if (!run.left)
    return `stops: ${/(AddressSanitizer|runtime error): .*/.exec(run.output)?.[0] ?? "killed, or its output closed"}`;
  if (run.output !== old.output) return changedLine(old.output.split("\n"), run.output.split("\n"));
  // A caller may read errno only where something set it. Elsewhere the added release is free to.
  if (old.left?.errno && run.left.errno !== old.left.errno)
    return `leaves errno ${run.left.errno} for ${old.left.errno}`;
  return holdsMore(run, old) ? "leaks more" : undefined;
}

function changedLine(old: string[], lines: string[]): string {
  const at = Math.max(
    0,
    lines.findIndex((line, index) => line !== old[index]),
  );
  return `prints "${lines[at]}" in place of "${old[at] ?? ""}"`;
}

function holdsMore({ left: one }: Run, { left: other }: Run): boolean {
  return !!one && !!other && (one.bytes > other.bytes || one.descriptors > other.descriptors);
}
