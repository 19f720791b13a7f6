import { afterEach, beforeEach, expect, test } from "@jest/globals";
import { newJob } from "../../src/hosts/app/job.js";
import { createLog } from "../../src/hosts/app/log.js";
import { MemoryQueue } from "../../src/hosts/app/memory-queue.js";
import type { JobQueue } from "../../src/hosts/app/queue.js";
import { RedisQueue } from "../../src/hosts/app/redis-queue.js";
import { waitFor } from "../../tools/harness/wait.js";
import { describeQueues } from "./support/queues.js";

const job = (id, number, heads = []) =>
  newJob({ installation: 1, repository: { id, owner: "o", repo: "r" } }, { kind: "pull", number, heads });

describeQueues(4, (redisUrl) => {
  let queue: JobQueue;
  const drained = () => waitFor("an empty queue", async () => (await queue.depth()) === 0);
  beforeEach(() => {
    queue = redisUrl ? new RedisQueue(redisUrl, 30_000, createLog("silent")) : new MemoryQueue();
  });
  afterEach(() => queue.close(1000));

  test("repositories take turns", async () => {
    for (const number of [1, 2, 3, 4]) await queue.add(job(1, number));
    for (const number of [1, 2]) await queue.add(job(2, number));
    await queue.add(job(3, 1));
    const order = [];
    queue.consume(async ({ repository }) => void order.push(repository.id), 1);
    await drained();
    expect(order).toEqual([1, 2, 3, 1, 2, 1, 1]);
  });

  test("a pull request has one job at a time, and the last that came meanwhile runs next", async () => {
    const [first, second, third] = ["a", "b", "c"].map((digit) => digit.repeat(40));
    const events = [];
    await queue.add(job(1, 1, [first]));
    await queue.add(job(1, 1));
    queue.consume(async ({ task }) => {
      events.push(`start ${task.heads}`);
      if (task.heads[0] === first) {
        for (const head of [second, third]) await queue.add(job(1, 1, [head]));
        await queue.add(job(1, 2));
        await waitFor("another pull request's job", () => events.includes("end "));
      }
      events.push(`end ${task.heads}`);
    }, 4);
    await drained();
    expect(events).toEqual([`start ${first}`, "start ", "end ", `end ${first}`, `start ${third}`, `end ${third}`]);
  });

  test("a postponed job comes back as it was saved", async () => {
    const failures = [];
    await queue.add(job(1, 1));
    queue.consume(async (taken, lease) => {
      failures.push(taken.failures);
      await lease.save({ ...taken, failures: taken.failures + 1 });
      return taken.failures < 2 ? { againInMs: 10 } : undefined;
    }, 1);
    await drained();
    expect(failures).toEqual([0, 1, 2]);
  });
});
