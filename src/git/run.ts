import { spawn, spawnSync } from "node:child_process";
import { UsageError } from "../core/errors.js";

const MAX_OUTPUT_BYTES = 500 * 1024 * 1024;

/** Keeps git from writing, fetching or starting a configured program. */
export function gitInvocation(repo: string, args: string[]): { args: string[]; env: NodeJS.ProcessEnv } {
  const settings = ["core.fsmonitor=false", "protocol.allow=never", "core.quotePath=false", "diff.autoRefreshIndex=0"];
  return {
    args: ["-C", repo, ...settings.flatMap((setting) => ["-c", setting]), ...args],
    env: { ...process.env, GIT_OPTIONAL_LOCKS: "0", GIT_NO_LAZY_FETCH: "1", GIT_TERMINAL_PROMPT: "0", LC_ALL: "C" },
  };
}

function run(repo: string, args: string[]): { output: Buffer | undefined; complaint: string } {
  const invocation = gitInvocation(repo, args);
  const done = spawnSync("git", invocation.args, { env: invocation.env, maxBuffer: MAX_OUTPUT_BYTES });
  if (done.error) throw new UsageError(`could not run git: ${done.error.message}`);
  return { output: done.status === 0 ? done.stdout : undefined, complaint: done.stderr.toString().trim() };
}

/** Git's output, or undefined if it failed. */
export function tryGit(repo: string, args: string[]): Buffer | undefined {
  return run(repo, args).output;
}

/** Like `tryGit`, but other work can go on while git runs. */
export function startGit(repo: string, args: string[]): Promise<Buffer | undefined> {
  const invocation = gitInvocation(repo, args);
  const child = spawn("git", invocation.args, { env: invocation.env, stdio: ["ignore", "pipe", "ignore"] });
  const chunks: Buffer[] = [];
  let room = MAX_OUTPUT_BYTES;
  return new Promise((resolve, reject) => {
    const fail = (reason: string): void => reject(new UsageError(`could not run git: ${reason}`));
    child.on("error", ({ message }) => fail(message));
    child.on("close", (status) => resolve(status === 0 ? Buffer.concat(chunks) : undefined));
    child.stdout.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      if ((room -= chunk.length) >= 0) return;
      child.kill();
      fail(`its output passes ${MAX_OUTPUT_BYTES / 2 ** 20} MiB`);
    });
  });
}

export function git(repo: string, args: string[]): Buffer {
  const { output, complaint } = run(repo, args);
  if (!output) throw new UsageError(`git ${args[0]} failed: ${complaint.split("\n")[0]}`);
  return output;
}
