import { spawn, spawnSync, type ChildProcessByStdio } from "node:child_process";
import { readSync, writeSync } from "node:fs";
import type { Readable, Writable } from "node:stream";
import { MAX_FILE_BYTES } from "../core/limits.js";
import { gitProgram } from "./program.js";
import { gitInvocation } from "./run.js";

export interface GitObject {
  id: string;
  type: string;
  /** Undefined past the size limit. */
  bytes: Buffer | undefined;
}

/** The answer of a git that has ended. */
export const GONE = Symbol("gone");

/** Undefined for an object that the repository lacks. */
type Answer = GitObject | undefined | typeof GONE;

interface PipeHandle {
  fd: number;
  setBlocking(blocking: boolean): void;
}

/** Names sent ahead of their answers. Few enough that git's input pipe never fills while its output waits. */
const NAMES_IN_FLIGHT = 128;
const CHUNK_BYTES = 256 * 1024;
const NEWLINE = 10;
const HEADER = /^([0-9a-f]+) (\w+) (\d+)\n$/;

/** Node has no public way to talk synchronously to a running child, so this takes the pipe's own descriptor. */
function blockingDescriptor(stream: Readable | Writable | undefined): number {
  const handle = (stream as unknown as { _handle?: PipeHandle } | undefined)?._handle;
  handle?.setBlocking(true);
  return handle?.fd ?? -1;
}

/** One running `git cat-file --batch`. A process for each blob would cost more than a review. */
export class CatFile {
  private readonly child: ChildProcessByStdio<Writable, Readable, null>;
  private readonly input: number;
  private readonly output: number;
  /** What git has sent and nobody has taken lies from `start` to `end`. */
  private buffer: Buffer = Buffer.allocUnsafeSlow(CHUNK_BYTES);
  private start = 0;
  private end = 0;

  constructor(private readonly repo: string) {
    const { args, env } = gitInvocation(repo, ["cat-file", "--batch"]);
    this.child = spawn(gitProgram(), args, { env, stdio: ["pipe", "pipe", "ignore"] });
    // A git that cannot start answers nothing, and the caller's next command says why.
    this.child.on("error", () => undefined);
    this.input = blockingDescriptor(this.child.stdin);
    this.output = blockingDescriptor(this.child.stdout);
  }

  /** The bytes of each answer are overwritten by the next. */
  *answers(ids: string[]): Generator<Answer, undefined> {
    this.ask(ids.slice(0, NAMES_IN_FLIGHT));
    for (let index = 0; index < ids.length; index++) {
      const ahead = index + NAMES_IN_FLIGHT;
      if (index % NAMES_IN_FLIGHT === 0) this.ask(ids.slice(ahead, ahead + NAMES_IN_FLIGHT));
      yield this.answer();
    }
  }

  close(): void {
    this.child.stdin?.destroy();
    this.child.stdout?.destroy();
    this.child.unref();
  }

  ask(names: string[]): void {
    if (names.length === 0) return;
    const request = names.join("\n") + "\n";
    if (this.input < 0) return this.askOnce(request);
    try {
      writeSync(this.input, request);
    } catch (error) {
      if (!["EPIPE", "ECONNRESET"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
    }
  }

  /** Pipes on Windows have no descriptor, so each request there starts its own git. */
  private askOnce(input: string): void {
    const { args, env } = gitInvocation(this.repo, ["cat-file", "--batch"]);
    const { stdout } = spawnSync(gitProgram(), args, { env, input, maxBuffer: Infinity });
    if (!stdout) return;
    this.buffer = Buffer.concat([this.buffer.subarray(this.start, this.end), stdout]);
    this.start = 0;
    this.end = this.buffer.length;
  }

  answer(): Answer {
    const line = this.line();
    const header = HEADER.exec(line);
    if (!header) return line === "" ? GONE : undefined;
    let wanted = Number(header[3]) + 1;
    const tooLarge = wanted > MAX_FILE_BYTES;
    while (tooLarge && this.end - this.start < wanted) {
      wanted -= this.end - this.start;
      this.start = this.end;
      if (!this.fill(1)) return GONE;
    }
    if (!this.fill(wanted)) return GONE;
    const bytes = tooLarge ? undefined : this.buffer.subarray(this.start, this.start + wanted - 1);
    this.start += wanted;
    return { id: header[1] as string, type: header[2] as string, bytes };
  }

  /** Empty when git has gone. */
  private line(): string {
    for (let length = 1; this.fill(length); length = this.end - this.start + 1) {
      const newline = this.buffer.indexOf(NEWLINE, this.start);
      if (newline >= 0 && newline < this.end)
        return this.buffer.toString("latin1", this.start, (this.start = newline + 1));
    }
    return "";
  }

  /** Waits until `count` bytes are there to take. False when git has gone. */
  private fill(count: number): boolean {
    if (this.end - this.start >= count) return true;
    if (this.output < 0) return false;
    const room = count > this.buffer.length ? Buffer.allocUnsafeSlow(count + CHUNK_BYTES) : this.buffer;
    this.end = this.buffer.copy(room, 0, this.start, this.end);
    this.start = 0;
    this.buffer = room;
    while (this.end < count) {
      const read = this.readSome(room, this.end);
      if (read === 0) return false;
      this.end += read;
    }
    return true;
  }

  private readSome(into: Buffer, offset: number): number {
    try {
      return readSync(this.output, into, offset, into.length - offset, null);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === "EINTR") return this.readSome(into, offset);
      if (code === "ECONNRESET") return 0;
      throw error;
    }
  }
}
