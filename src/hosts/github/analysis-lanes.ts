import { Semaphore } from "async-mutex";

/** Repositories whose last lane is remembered. A process holds far fewer. */
const MAX_REMEMBERED = 10_000;

/** Gives each job a lane to itself: the one that last served its repository, if that is free. No job waits for a particular one. */
export class Lanes<Lane> {
  /** The one that has been idle longest comes first. */
  private readonly free: Lane[];
  private readonly turns: Semaphore;
  /** In the order of use. */
  private readonly lastOf = new Map<string, Lane>();

  constructor(readonly all: readonly Lane[]) {
    this.free = [...all];
    this.turns = new Semaphore(all.length);
  }

  run<T>(repository: string, work: (lane: Lane) => Promise<T>): Promise<T> {
    return this.turns.runExclusive(async () => {
      const lane = this.take(repository);
      try {
        return await work(lane);
      } finally {
        this.free.push(lane);
      }
    });
  }

  private take(repository: string): Lane {
    const { free, lastOf } = this;
    const last = lastOf.get(repository);
    const [lane] = free.splice(last !== undefined && free.includes(last) ? free.indexOf(last) : 0, 1) as [Lane];
    lastOf.delete(repository);
    lastOf.set(repository, lane);
    if (lastOf.size > MAX_REMEMBERED) lastOf.delete(lastOf.keys().next().value as string);
    return lane;
  }
}
