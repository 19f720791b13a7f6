/** Runs git on a bare repository of Tenure's own, with none of the machine's configuration. */
import { execFile } from "node:child_process";
import { UsageError } from "../../base/core/errors.js";
import { gitProgram, INSTALL_GIT } from "../../base/git/program.js";
import { giveWay } from "./priority.js";
import { proxyVariable } from "./proxy.js";

const GIT_TIMEOUT_MS = 300_000;
// About 500,000 paths. A small repository can be built to list billions.
const MAX_OUTPUT_MIB = 64;
// Git knows this name on Windows too, and fails on Node's name for the device there.
const NOTHING = "/dev/null";
// Git reads some of these only in lower case.
const PROXY_VARIABLES = ["https_proxy", "http_proxy", "no_proxy"];
const INHERITED = /^(PATH|SYSTEMROOT|GIT_SSL_CA(INFO|PATH)|SSL_CERT_(FILE|DIR))$/i;

const SAFE_CONFIG = {
  "core.hooksPath": NOTHING,
  "core.longpaths": "true",
  "gc.auto": "0",
  "maintenance.auto": "false",
  "http.followRedirects": "false",
  "http.lowSpeedLimit": "1",
  "http.lowSpeedTime": "60",
};

export class GitError extends Error {
  override name = "GitError";
}

export interface GitOptions {
  input?: string;
  /** Passed in the environment, so that a token reaches neither the command line nor a file. */
  config?: Record<string, string>;
  signal?: AbortSignal;
}

export function git(directory: string, args: string[], { input, config, signal }: GitOptions = {}): Promise<string> {
  const options = {
    env: environment({ ...SAFE_CONFIG, ...config }),
    maxBuffer: MAX_OUTPUT_MIB * 2 ** 20,
    timeout: GIT_TIMEOUT_MS,
    signal,
  };
  return new Promise((resolve, reject) => {
    const child = execFile(gitProgram(), [`--git-dir=${directory}`, ...args], options, (error, stdout, stderr) => {
      if (!error) resolve(stdout);
      else if (signal?.aborted) reject(signal.reason as Error);
      else if (error.code === "ENOENT") reject(new GitError(INSTALL_GIT));
      else if (error.code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") {
        reject(new UsageError(`the list of its files is over the limit of ${MAX_OUTPUT_MIB} MiB.`));
      } else reject(new GitError(`git ${args[0]} failed: ${stderr.trim() || (error.signal ?? error.code)}`));
    });
    if (child.pid) giveWay(child.pid);
    // A git that fails early closes its input, and its exit status tells why.
    child.stdin?.on("error", () => undefined).end(input);
  });
}

function environment(config: Record<string, string>): NodeJS.ProcessEnv {
  const entries = Object.entries(config);
  const env: NodeJS.ProcessEnv = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    ...Object.fromEntries(PROXY_VARIABLES.map((name) => [name, proxyVariable(name) || undefined])),
    LC_ALL: "C",
    GIT_ALLOW_PROTOCOL: "http:https",
    GIT_TERMINAL_PROMPT: "0",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CONFIG_GLOBAL: NOTHING,
    GIT_CONFIG_COUNT: String(entries.length),
  };
  entries.forEach(([key, value], index) => {
    env[`GIT_CONFIG_KEY_${index}`] = key;
    env[`GIT_CONFIG_VALUE_${index}`] = value;
  });
  return env;
}
