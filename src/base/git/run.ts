import { spawn, spawnSync } from "node:child_process";
import { UsageError } from "../core/errors.js";
import { environmentFor } from "./environment.js";
import { gitProgram, INSTALL_GIT } from "./program.js";

const MAX_OUTPUT_BYTES = 500 * 1024 * 1024;

/** Keeps git from writing or starting a configured program. */
const SETTINGS = ["core.fsmonitor=false", "core.quotePath=false", "diff.autoRefreshIndex=0"];
/** The setting guards against programs that a stray repository configures, and reading its objects runs none. */
const ALLOW_BARE = "safe.bareRepository=all";

export const PARTIAL_CLONE_REMEDY =
  "Tenure fetches nothing, so clone without --filter, or in a checkout run `git fetch --refetch --no-filter`";

export class GitFailure extends UsageError {
  constructor(
    repo: string,
    command: string | undefined,
    readonly status: number | null,
    readonly complaint: string,
  ) {
    super(describeFailure(repo, command, complaint));
  }
}

/** Whether git stopped at an object that a partial clone would have had to fetch. */
export function isUnfetched(complaint: string): boolean {
  return /promisor remote|lazy fetching disabled/.test(complaint);
}

function describeFailure(repo: string, command: string | undefined, complaint: string): string {
  if (isUnfetched(complaint)) return `this partial clone lacks objects that are needed; ${PARTIAL_CLONE_REMEDY}`;
  if (/not a git repository \(/.test(complaint))
    return `not a git repository: ${repo}; run this in a clone, or name one with --repo`;
  // What follows git's first complaint is often its remedy.
  const cause = complaint.slice(Math.max(0, complaint.search(/^(fatal|error):/m))).replace(/\s+/g, " ");
  return `git ${command} failed: ${cause.trim() || "it was stopped, and gave no reason"}`;
}

function couldNotRun({ code, message }: Partial<NodeJS.ErrnoException>): UsageError {
  if (code === "ENOENT") return new UsageError(INSTALL_GIT);
  const tooMuch = `its output passes ${MAX_OUTPUT_BYTES / 2 ** 20} MiB; ask about a smaller change or range`;
  return new UsageError(`could not run git: ${code === "ENOBUFS" ? tooMuch : message}`);
}

interface RunOptions {
  input?: string;
  /** Leaves `safe.bareRepository` as the user set it. */
  mayRefuseBare?: boolean;
}

export function gitInvocation(
  repo: string,
  args: string[],
  { mayRefuseBare }: RunOptions = {},
): { args: string[]; env: NodeJS.ProcessEnv } {
  const settings = mayRefuseBare ? SETTINGS : [...SETTINGS, ALLOW_BARE];
  return { args: ["-C", repo, ...settings.flatMap((setting) => ["-c", setting]), ...args], env: environmentFor(repo) };
}

export function git(repo: string, args: string[], options: RunOptions = {}): Buffer {
  const { args: all, env } = gitInvocation(repo, args, options);
  const done = spawnSync(gitProgram(), all, { env, input: options.input, maxBuffer: MAX_OUTPUT_BYTES });
  // A git that fails early closes its input, and its exit status tells why.
  if (done.error && !done.status) throw couldNotRun(done.error);
  if (done.status !== 0) throw new GitFailure(repo, args[0], done.status, done.stderr.toString());
  return done.stdout;
}

/** For a command of which some failure is an answer, as "no merge base" is. That one gives undefined. */
export function askGit(
  repo: string,
  args: string[],
  meansNo: (failure: GitFailure) => boolean,
  options?: RunOptions,
): string | undefined {
  try {
    return git(repo, args, options).toString().replace(/\n$/, "");
  } catch (error) {
    if (error instanceof GitFailure && meansNo(error)) return undefined;
    throw error;
  }
}

/** How `merge-base` and `config` say that they found nothing. */
export function foundNothing({ status, complaint }: GitFailure): boolean {
  return status === 1 && !/^(fatal|error):/m.test(complaint);
}

/** Like `git`, but other work can go on while it runs. */
export function startGit(repo: string, args: string[]): Promise<Buffer> {
  const invocation = gitInvocation(repo, args);
  const child = spawn(gitProgram(), invocation.args, { env: invocation.env, stdio: ["ignore", "pipe", "pipe"] });
  const chunks: Buffer[] = [];
  let complaint = "";
  let room = MAX_OUTPUT_BYTES;
  return new Promise((resolve, reject) => {
    child.on("error", (error) => reject(couldNotRun(error)));
    child.on("close", (status) =>
      status === 0 ? resolve(Buffer.concat(chunks)) : reject(new GitFailure(repo, args[0], status, complaint)),
    );
    child.stderr.on("data", (chunk: Buffer) => (complaint += chunk.toString()));
    child.stdout.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      if ((room -= chunk.length) >= 0) return;
      child.kill();
      reject(couldNotRun({ code: "ENOBUFS" }));
    });
  });
}
