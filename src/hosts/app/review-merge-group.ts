/** A merge queue's commit needs a check of its own. It takes no comments, so its findings go into the check. */
import { readStanding } from "../github/publish.js";
import { judge } from "../github/verdict.js";
import type { JobContext } from "./context.js";
import type { TaskOf } from "./job.js";
import { underCheck } from "./under-check.js";

export async function reviewMergeGroup(context: JobContext, group: TaskOf<"merge-group">): Promise<void> {
  const runs = await context.checks.listFor(group);
  if (runs[0]?.state === "finished") return;
  await underCheck(context, group, runs, async () => {
    const analysis = await context.analyse(group);
    // What was dismissed on the pull request must not throw it out of the queue.
    const standing = await readStanding(await context.conversation(group.number), analysis.report);
    return judge(analysis, standing);
  });
}
