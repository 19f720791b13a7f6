/** V8 reserves 10 GB of address space around a WebAssembly memory, which `ulimit -v` may forbid. A flag of Node's does without. */
import { spawnSync } from "node:child_process";

const WITHOUT_GUARDS = "--disable-wasm-trap-handler";

/** Runs this command again with that flag, and says how that ended. Undefined where there is no need to. */
export function rerunIfConfined(): { status: number | null } | undefined {
  const options = process.env.NODE_OPTIONS ?? "";
  if (options.includes(WITHOUT_GUARDS) || hasRoomForParser()) return undefined;
  const env = { ...process.env, NODE_OPTIONS: `${options} ${WITHOUT_GUARDS}` };
  const words = [...process.execArgv, ...process.argv.slice(1)];
  return spawnSync(process.execPath, words, { env, stdio: "inherit" });
}

function hasRoomForParser(): boolean {
  try {
    new WebAssembly.Memory({ initial: 1 });
    return true;
  } catch {
    return false;
  }
}
