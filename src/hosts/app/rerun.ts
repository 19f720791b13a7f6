/** Turns a press of Re-run into a waiting check run. That records the wish on GitHub, where no restart can lose it. */
import { uniqueBy } from "../../base/core/collections.js";
import type { JobContext } from "./context.js";
import type { TaskOf } from "./job.js";

export async function rerun({ checks, enqueue }: JobContext, { head, run }: TaskOf<"rerun">): Promise<void> {
  // The event names no pull request when it comes from a fork, but the runs' external ids do.
  const latest = uniqueBy(await checks.list(head), ({ subject }) => `${subject.kind} ${subject.number}`);
  for (const { id, subject, state } of latest) {
    if (state !== "open" && (run === undefined || run === id)) await checks.create(subject, 0);
    const { kind, number, base } = subject;
    await enqueue(kind === "pull" ? { kind, number, heads: [head] } : { kind, number, head, base });
  }
}
