/**
 * Spreads many functions over several threads. Faults cannot leave the thread that found them, and few functions have
 * any. So the other threads only clear functions, and the main one examines the rest itself. It never waits for them,
 * and the report is the same whatever they got done.
 */
import type * as Crypto from "node:crypto";
import { createRequire } from "node:module";
import { totalmem } from "node:os";
import { Worker } from "node:worker_threads";
import type { CodeIndex } from "../frontend/index/code-index.js";
import type { Definition } from "../frontend/index/definition.js";
import type { CheckOptions, ReviewOptions, Seat } from "./options.js";
import type { Revision } from "./revision.js";
import type { Session } from "./session.js";

/** A thread must load the code, warm up and read the callees for itself, which less source than this does not repay. */
const MIN_BYTES_PER_THREAD = 200_000;
/** The most memory that one thread is expected to take. */
export const BYTES_PER_THREAD = 2 ** 30;
/** With V8's reserve taken off, about the stack of the main thread, so that deep code overflows in all or in none. */
const STACK_MEGABYTES = 1.15;

/** The command that leads another thread to the same functions. */
export type Errand = { command: "check"; options: CheckOptions } | { command: "review"; options: ReviewOptions };

export type Assignment = Errand & { seat: Seat };

const enum Status {
  open = 0,
  taken = 1,
  cleared = 2,
  /** For the main thread. */
  referred = 3,
}

/** Ends the command in a thread that has done its share. */
export class ShareDone extends Error {
  override name = "ShareDone";
}

export interface Work<Result> {
  examine(definition: Definition): Result;
  /** Whether `cleared` gives the same result. */
  isClear(result: Result): boolean;
  cleared(definition: Definition): Result;
}

/** Equal where two threads see the same code, and are to examine the same functions of it. */
export function digestOf(index: CodeIndex, functions: Definition[]): string {
  // Few commands get this far, and the others are spared the loading of the hash functions.
  const hash = (createRequire(import.meta.url)("node:crypto") as typeof Crypto).createHash("sha256");
  for (const part of index.origins()) hash.update(`${part.length} `).update(part);
  return hash.update(JSON.stringify(functions.map(({ file, row }) => [file.path, row]))).digest("hex");
}

export function emptyBoard(functions: number): Seat["board"] {
  const words = (count: number): Int32Array => new Int32Array(new SharedArrayBuffer(count * 4));
  return { statuses: words(functions), taken: words(1) };
}

function take({ statuses, taken }: Seat["board"], at: number): boolean {
  const isOpen = Atomics.compareExchange(statuses, at, Status.open, Status.taken) === (Status.open as number);
  if (isOpen) Atomics.add(taken, 0, 1);
  return isOpen;
}

export class SharedWork<Result> {
  readonly board: Seat["board"];

  /** The other threads start at once. In one of those, this does its share and throws `ShareDone`. */
  constructor(
    private readonly session: Session,
    private readonly head: Revision,
    private readonly functions: Definition[],
    private readonly work: Work<Result>,
    errand: Errand,
  ) {
    if (session.seat) this.doShare(session.seat);
    const board = (this.board = emptyBoard(functions.length));
    const bytes = functions.reduce((sum, { span }) => sum + span.end - span.start, 0);
    const wanted = Math.min(session.threads, bytes / MIN_BYTES_PER_THREAD);
    if (wanted < 2) return;
    const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
    const threads = Math.floor(Math.min(wanted, memory / BYTES_PER_THREAD));
    const common = { board, digest: digestOf(head.index, functions), settings: head.store.settings };
    session.onClose(() => board.statuses.fill(Status.taken));
    for (let thread = 1; thread < threads; thread++)
      startThread({ ...errand, seat: { ...common, first: Math.floor((thread * functions.length) / threads) } });
  }

  /** In the order of the functions. */
  async results(stage: string): Promise<Result[]> {
    const { session, functions, work, board } = this;
    const { statuses, taken } = board;
    const examined = new Map<number, Result>();
    const examine = async (at: number): Promise<void> => {
      if (examined.has(at) || Atomics.load(statuses, at) === (Status.cleared as number)) return;
      session.report({ stage, done: Atomics.load(taken, 0) - 1, total: functions.length });
      examined.set(at, await session.step(stage, () => work.examine(functions[at] as Definition)));
      Atomics.store(statuses, at, Status.taken);
    };
    for (const at of functions.keys()) {
      if (!take(board, at)) continue;
      await examine(at);
      // Left to the end, these would keep one core busy while the others had nothing to do.
      for (let next; (next = statuses.indexOf(Status.referred)) >= 0;) await examine(next);
    }
    // Another thread may still be at work on one of them, or have died there.
    for (const at of functions.keys()) await examine(at);
    return functions.map((definition, at) => examined.get(at) ?? work.cleared(definition));
  }

  private doShare({ board, first, digest }: Seat): never {
    const { functions, work } = this;
    const turns = digest === digestOf(this.head.index, functions) ? functions.length : 0;
    for (let turn = 0; turn < turns; turn++) {
      const at = (first + turn) % functions.length;
      if (!take(board, at)) continue;
      const isClear = work.isClear(work.examine(functions[at] as Definition));
      Atomics.store(board.statuses, at, isClear ? Status.cleared : Status.referred);
    }
    throw new ShareDone();
  }
}

/** The build puts `thread-main.ts` there. A thread that fails costs only time, and one that finds no work ends itself. */
function startThread(workerData: Assignment): void {
  const options = { workerData, execArgv: [], resourceLimits: { stackSizeMb: STACK_MEGABYTES } };
  new Worker(new URL("./thread.js", import.meta.url), options).on("error", () => undefined).unref();
}
