import { type Logger, pino } from "pino";

export type { Logger };

/** One JSON object a line. */
export function createLog(level: string): Logger {
  return pino({ level, serializers: { err: describeError }, redact: ["event", "payload"] });
}

/** Octokit's and Probot's errors carry whole requests and payloads, which hold tokens and source. */
function describeError(error: unknown): object {
  const { name, message, status, stack } = error as Error & { status?: number };
  return { name, message, status, frames: stackFrames(stack) };
}

function stackFrames(stack = ""): string[] {
  return stack.split("\n").flatMap((line) => (/^ {4}at /.test(line) ? [line.trim()] : []));
}
