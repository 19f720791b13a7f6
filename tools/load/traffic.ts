/** Authors who open, push to, rebase and close pull requests, and who know which of their functions leak. */
import type { Files } from "../stand-in/git-store.js";
import type { HostedPull } from "../stand-in/hosted-pull.js";
import type { HostedRepository } from "../stand-in/hosted-repository.js";
import { pick, type Random } from "./random.js";

const SHARE_OF_OPENINGS = 0.35;
const SHARE_OF_LEAKS = 0.6;
// These come while the last event's review is under way, which is when a check can be left open.
const SHARE_OF_FOLLOW_UPS = 0.2;

export const BASE_FILES: Files = {
  "pool.h": "char *pool_take(int size);\nvoid pool_free(char *block);\n",
  "pool.c": `#include <stdlib.h>
#include "pool.h"
char *pool_take(int size) { return malloc(size); }
void pool_free(char *block) { free(block); }
`,
};

export interface Work {
  pull: HostedPull;
  /** For each function that the pull request adds, whether it leaks. */
  leaks: boolean[];
}

export class Traffic {
  readonly work: Work[] = [];
  private latest: Work | undefined;

  constructor(
    private readonly repositories: HostedRepository[],
    private readonly random: Random,
  ) {}

  /** Causes exactly one `pull_request` event, and returns the pull request. */
  async step(): Promise<HostedPull> {
    const { random } = this;
    const work = random() < SHARE_OF_FOLLOW_UPS ? this.latest : pick(random, this.work);
    if (!work || random() < SHARE_OF_OPENINGS) return this.open();
    const { pull, leaks } = (this.latest = work);
    const choice = random();
    if (pull.state === "closed" || choice < 0.08) {
      await pull.setState(pull.state === "open" ? "closed" : "open");
    } else if (choice < 0.25) {
      await pull.repository.commit({ "NEWS.md": String(random()) });
      await pull.forcePush(filesFor(leaks));
    } else {
      const index = choice < 0.6 ? leaks.length : Math.floor(random() * leaks.length);
      leaks[index] = index === leaks.length ? random() < SHARE_OF_LEAKS : !leaks[index];
      await pull.push(filesFor(leaks));
    }
    return pull;
  }

  private async open(): Promise<HostedPull> {
    const repository = this.repositories[this.work.length % this.repositories.length];
    if (!repository) throw new Error("There is no repository");
    const leaks = [this.random() < SHARE_OF_LEAKS, this.random() < SHARE_OF_LEAKS];
    const pull = await repository.openPull(filesFor(leaks), { source: this.random() < 0.5 ? "fork" : "branch" });
    this.work.push((this.latest = { pull, leaks }));
    return pull;
  }
}

/** Where `filesFor` puts a function's allocation and its early return. */
export function linesOfStep(index: number): { acquisition: number; exit: number } {
  const first = 3 + 9 * index;
  return { acquisition: first + 1, exit: first + 3 };
}

function filesFor(leaks: boolean[]): Files {
  const functions = leaks.map(
    (isLeaking, index) => `int step_${index}(int size) {
  char *block = pool_take(size);
  if (!block) return -1;
  if (size < ${index + 2}) ${isLeaking ? "return -2;" : "{ pool_free(block); return -2; }"}
  block[${index + 1}] = 0;
  pool_free(block);
  return 0;
}
`,
  );
  return { "steps.c": ['#include "pool.h"\n', ...functions].join("\n") };
}
