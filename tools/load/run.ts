/** One load run: traffic, failing API calls and outages, then a wait until all has settled. */
import { setTimeout as sleep } from "node:timers/promises";
import workerpool from "workerpool";
import { Deployment } from "../harness/deployment.js";
import type { RedisServer } from "../harness/redis-server.js";
import { GIT_OPERATION } from "../stand-in/api.js";
import { refuse, storeThenFail } from "../stand-in/faults.js";
import type { HostedPull } from "../stand-in/hosted-pull.js";
import { StandIn } from "../stand-in/stand-in.js";
import { post } from "../stand-in/webhooks.js";
import { describeSpread, treeMemory } from "./measure.js";
import { kills, type Outage, redisOutages } from "./outages.js";
import { findProblems } from "./problems.js";
import { pick, seededRandom } from "./random.js";
import { BASE_FILES, Traffic } from "./traffic.js";

const FAILING_SHARE = 0.1;
const FAULTS = [refuse(500), refuse(503), refuse(0), storeThenFail(502), storeThenFail(0)];
const INSTALLATIONS = 5;
const WORKERS = 3;
// Three sweeps without progress show that the rest will not come.
const MAX_STALL_MS = 90_000;
const REVIEW_SAMPLE_MS = 100;
const MEMORY_SAMPLE_MS = 1000;
// The waits are shortened, so that a run takes minutes.
const QUICK = { TENURE_RETRY_SECONDS: "0.1", TENURE_SWEEP_SECONDS: "30", TENURE_LEASE_SECONDS: "5" };

export interface LoadOptions {
  events: number;
  repositories: number;
  /** Events a second. */
  rate: number;
  kills: number;
  seed: string;
}

export interface LoadResult {
  figures: Record<string, string>;
  problems: string[];
}

export async function runLoad(options: LoadOptions, redis?: RedisServer): Promise<LoadResult> {
  const redisUrl = redis?.url;
  const github = await StandIn.start();
  const env = { ...QUICK, TENURE_PROCESSES: redisUrl ? "1" : "2" };
  const app = new Deployment(github, { redisUrl, workers: WORKERS, env });
  const watch = new Watch(app);
  // Timed on the stand-in's own busy thread, an answer would seem slower than it was.
  const sender = workerpool.pool({ maxWorkers: 1, workerType: "thread" });
  github.webhooks.send = async (...args) => sender.exec(post, args);
  try {
    const traffic = await prepare(github, options);
    await app.start();
    await sendEvents(traffic, [...kills(app, options.kills), ...(redis ? redisOutages(redis) : [])], watch, options);
    const problems = await settle(traffic, app);
    const removed = github.requests.filter((operation) => operation === "pulls/delete-review-comment").length;
    const doubled = removed > 0 ? [`${removed} comments were doubled and then removed`] : [];
    return {
      figures: describeRun(github, traffic, watch),
      problems: [...problems, ...doubled, ...github.violations],
    };
  } finally {
    watch.stop();
    await sender.terminate();
    await app.stop();
    await github.stop();
  }
}

async function prepare(github: StandIn, { repositories, seed }: LoadOptions): Promise<Traffic> {
  // The tests check the replies. Here that would only take processor time from the App.
  github.checksReplies = false;
  while (github.installations.length < INSTALLATIONS) github.install();
  for (let index = 0; index < repositories; index++) {
    await github.createRepository(BASE_FILES, { installation: github.installations[index % INSTALLATIONS] });
  }
  const random = seededRandom(`${seed} faults`);
  github.pickFault = (operation) =>
    operation !== GIT_OPERATION && random() < FAILING_SHARE ? pick(random, FAULTS) : undefined;
  return new Traffic(github.repositories, seededRandom(seed));
}

/** Events go on during an outage, so some are lost. */
async function sendEvents(traffic: Traffic, outages: Outage[], watch: Watch, options: LoadOptions): Promise<void> {
  const { events, rate } = options;
  const started = performance.now();
  let recovered = Promise.resolve();
  for (let sent = 0; sent < events; sent++) {
    await sleep(Math.max(0, started + (sent * 1000) / rate - performance.now()));
    watch.expectReview(await traffic.step());
    for (const { at, strike } of outages) if (Math.floor(at * events) === sent) recovered = recovered.then(strike);
  }
  await recovered;
}

/** Waits until the App is idle and all is well, or until it stops making progress. Returns what is wrong. */
async function settle({ work }: Traffic, app: Deployment): Promise<string[]> {
  let fewest = Infinity;
  let progressAt = Date.now();
  for (;;) {
    const isIdle = await app.isIdle();
    const problems = work.flatMap(findProblems);
    if (problems.length < fewest) [fewest, progressAt] = [problems.length, Date.now()];
    if (isIdle && problems.length === 0) return [];
    if (Date.now() - progressAt > MAX_STALL_MS) return isIdle ? problems : [...problems, "the queue never emptied"];
    await sleep(1000);
  }
}

/** Samples memory, and the time from each head's event to its finished check. */
class Watch {
  peakMemory = 0;
  readonly reviewSeconds: number[] = [];
  private readonly awaited = new Map<HostedPull, number>();
  private readonly timers = [
    setInterval(() => this.sampleReviews(), REVIEW_SAMPLE_MS),
    setInterval(() => void this.sampleMemory(), MEMORY_SAMPLE_MS),
  ];

  constructor(private readonly app: Deployment) {}

  expectReview(pull: HostedPull): void {
    if (pull.state === "open" && !isReviewed(pull)) this.awaited.set(pull, performance.now());
    else this.awaited.delete(pull);
  }

  stop(): void {
    this.timers.forEach(clearInterval);
  }

  private sampleReviews(): void {
    for (const [pull, since] of this.awaited) {
      if (isReviewed(pull) && this.awaited.delete(pull)) this.reviewSeconds.push((performance.now() - since) / 1000);
    }
  }

  private async sampleMemory(): Promise<void> {
    const memory = await treeMemory(this.app.instances.map(({ child }) => child.pid));
    this.peakMemory = Math.max(this.peakMemory, memory);
  }
}

function isReviewed(pull: HostedPull): boolean {
  return pull.checks.some(({ conclusion }) => conclusion !== null && conclusion !== "cancelled");
}

function describeRun(
  { webhooks, requests, repositories }: StandIn,
  { work }: Traffic,
  watch: Watch,
): Record<string, string> {
  const answered = webhooks.deliveries.filter(({ status }) => status === 200).map(({ ms }) => ms);
  const reviews = repositories.flatMap(({ checkRuns }) => checkRuns).length;
  const calls = requests.filter((operation) => operation !== GIT_OPERATION).length;
  const open = work.filter(({ pull }) => pull.state === "open").length;
  return {
    Events: `${webhooks.deliveries.length}, of which ${webhooks.deliveries.length - answered.length} were lost`,
    "Pull requests": `${work.length}, of which ${open} ended open`,
    Reviews: `${reviews}, with ${work.flatMap(({ pull }) => pull.comments).length} comments`,
    "Webhook answer": describeSpread(answered, "ms", 0),
    "Time to review": describeSpread(watch.reviewSeconds, "s", 1),
    "API calls": `${(calls / reviews).toFixed(1)} a review, counting retries and sweeps`,
    "Peak memory": `${watch.peakMemory.toFixed(0)} MiB, summed over all of Tenure's processes`,
  };
}
