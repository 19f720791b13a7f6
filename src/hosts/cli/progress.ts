import { createRequire } from "node:module";
import type * as CliProgress from "cli-progress";
import type { Progress } from "../../review/options.js";

const QUIET_MILLISECONDS = 1000;

export type OnProgress = (progress: Progress) => void;

/** Runs `task` with a bar on standard error, if that is a terminal and the task takes over a second. */
export async function withProgress<T>(
  task: (onProgress: OnProgress, onBusy?: () => void) => Promise<T>,
  stream: NodeJS.WriteStream = process.stderr,
): Promise<T> {
  if (!stream.isTTY || process.env.TERM === "dumb") return task(() => {});
  const started = Date.now();
  let bar: CliProgress.SingleBar | undefined;
  let latest: Progress | undefined;
  const draw = (): void => {
    if (!latest || Date.now() - started < QUIET_MILLISECONDS) return;
    const { stage, done, total } = latest;
    if (bar) {
      bar.setTotal(total);
      bar.update(done, { stage });
    } else {
      bar = createBar(stream);
      bar.start(total, done, { stage });
    }
  };
  try {
    return await task((progress) => {
      latest = progress;
      draw();
    }, draw);
  } finally {
    bar?.stop();
  }
}

// The analysis seldom gives the event loop a turn, so neither a dynamic import nor a signal handler would run in time.
function createBar(stream: NodeJS.WriteStream): CliProgress.SingleBar {
  const { SingleBar, Presets } = createRequire(import.meta.url)("cli-progress") as typeof CliProgress;
  const format = "{bar} {value}/{total} {stage}";
  return new SingleBar(
    { stream, format, barsize: 30, clearOnComplete: true, linewrap: true, gracefulExit: false },
    Presets.shades_classic,
  );
}
