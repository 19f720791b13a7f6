/**
 * A job says where to look, not what was there: it reads the present state from GitHub when it runs.
 * So repeated and reordered events do no harm, and a newer head supersedes an older one by itself.
 * Jobs are stored in Redis, so this format is versioned.
 */
import { z } from "zod";

const commit = z.string().regex(/^[0-9a-f]{40}$/);

const taskSchema = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("pull"),
    number: z.int(),
    /** What the event announced, which the API can take a moment to show. */
    announced: z.object({ head: commit, at: z.string() }).optional(),
    /** Commits on which a check may have been left open. Absent when no event told of them. */
    heads: z.array(commit).optional(),
    /** The event was the opening, so the announced head is the first. */
    isNew: z.boolean().optional(),
  }),
  z.object({ kind: z.literal("merge-group"), number: z.int(), head: commit, base: commit }),
  /** Someone pressed Re-run: on one check run, or without `run` on the commit's suite. */
  z.object({ kind: z.literal("rerun"), head: commit, run: z.int().optional() }),
]);

export const jobSchema = z.object({
  version: z.literal(1),
  installation: z.int(),
  repository: z.object({ id: z.int(), owner: z.string(), repo: z.string() }),
  task: taskSchema,
  queuedAt: z.number(),
  failures: z.int(),
});

export type Job = z.infer<typeof jobSchema>;
export type Task = Job["task"];
export type TaskOf<Kind extends Task["kind"]> = Extract<Task, { kind: Kind }>;
export type Origin = Pick<Job, "installation" | "repository">;

export function newJob({ installation, repository }: Origin, task: Task): Job {
  return { version: 1, installation, repository, task, queuedAt: Date.now(), failures: 0 };
}

/** Jobs with one key never run at once, and at most one of them waits. */
export function keyOf({ repository, task }: Job): string {
  const subject = task.kind === "pull" ? task.number : task.head;
  return [repository.id, task.kind, subject, ...(task.kind === "rerun" ? [task.run ?? "suite"] : [])].join("-");
}
