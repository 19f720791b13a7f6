/** The queue of a service that is one process. */
import { type Job, keyOf } from "./job.js";
import { type JobHandler, type JobQueue, type Lease, LeaseLost, settleWithin } from "./queue.js";

interface Slot {
  job: Job;
  isRunning: boolean;
  /** The latest job that came while this one ran. */
  next?: Job;
}

export class MemoryQueue implements JobQueue {
  private readonly slots = new Map<string, Slot>();
  /** By repository. A repository that has had its turn moves to the back. */
  private readonly waiting = new Map<number, Slot[]>();
  private readonly running = new Set<Promise<void>>();
  private handler?: JobHandler;
  private concurrency = 0;
  private isClosed = false;

  add(job: Job): Promise<void> {
    const slot = this.slots.get(keyOf(job));
    if (!slot) this.enqueue({ job, isRunning: false });
    else if (slot.isRunning) slot.next = job;
    return Promise.resolve();
  }

  consume(handler: JobHandler, concurrency: number): void {
    this.handler = handler;
    this.concurrency = concurrency;
    this.startJobs();
  }

  depth(): Promise<number> {
    return Promise.resolve(this.slots.size);
  }

  async close(graceMs: number): Promise<void> {
    this.handler = undefined;
    await settleWithin([...this.running], graceMs);
    this.isClosed = true;
  }

  private enqueue(slot: Slot): void {
    const { id } = slot.job.repository;
    this.slots.set(keyOf(slot.job), slot);
    this.waiting.set(id, [...(this.waiting.get(id) ?? []), slot]);
    this.startJobs();
  }

  private startJobs(): void {
    for (const [id, [slot, ...rest]] of this.waiting) {
      if (!slot || !this.handler || this.running.size >= this.concurrency) return;
      this.waiting.delete(id);
      if (rest.length > 0) this.waiting.set(id, rest);
      const run = this.run(slot, this.handler).finally(() => {
        this.running.delete(run);
        this.startJobs();
      });
      this.running.add(run);
    }
  }

  private async run(slot: Slot, handler: JobHandler): Promise<void> {
    const lease: Lease = {
      confirm: () => (this.isClosed ? Promise.reject(new LeaseLost("the queue is closed")) : Promise.resolve()),
      save: (job) => Promise.resolve(void (slot.job = job)),
    };
    slot.isRunning = true;
    // Starting on a later turn keeps the handler's first steps out of the webhook's answer.
    await new Promise(setImmediate);
    const outcome = await handler(slot.job, lease);
    slot.isRunning = false;
    if (outcome) setTimeout(() => this.enqueue(slot), outcome.againInMs).unref();
    else if (slot.next) this.enqueue({ job: slot.next, isRunning: false });
    else this.slots.delete(keyOf(slot.job));
  }
}
