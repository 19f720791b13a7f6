/** `npm run load`: fails unless every open pull request ends with one finished check and each comment once, in full. */
import { Command, InvalidArgumentError } from "commander";
import { hasRedisServer, type RedisServer, startRedis } from "../harness/redis-server.js";
import { type LoadOptions, runLoad } from "./run.js";

const MAX_SHOWN_PROBLEMS = 20;

function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    if (!/^\d+$/.test(text) || Number(text) < least) throw new InvalidArgumentError(`Expected ${least} or more.`);
    return Number(text);
  };
}

const options = new Command("npm run load --")
  .description("Sends pull request events through the stand-in GitHub, while API calls, the App and Redis fail.")
  .option("--events <n>", "how many events", wholeNumber(1), 500)
  .option("--repositories <n>", "over how many repositories", wholeNumber(1), 50)
  .option("--rate <n>", "events a second", wholeNumber(1), 3)
  .option("--kills <n>", "how often a process is killed", wholeNumber(0), 5)
  .option("--seed <text>", "chooses the traffic and the faults", "tenure")
  .parse()
  .opts<LoadOptions>();

async function report(title: string, redis?: RedisServer): Promise<void> {
  console.log(`\n${title} (about ${Math.ceil(options.events / options.rate)} s)`);
  const { figures, problems } = await runLoad(options, redis);
  for (const [name, figure] of Object.entries(figures)) console.log(`  ${name.padEnd(16)}${figure}`);
  for (const problem of problems.slice(0, MAX_SHOWN_PROBLEMS)) console.log(`  FAILED: ${problem}`);
  if (problems.length > MAX_SHOWN_PROBLEMS) console.log(`  And ${problems.length - MAX_SHOWN_PROBLEMS} more.`);
  if (problems.length > 0) process.exitCode = 1;
  else
    console.log(
      "  Every open pull request has one finished check, and none is left open. Each comment is there once, in full.",
    );
}

await report("One process with the in-process queue");
if (hasRedisServer()) {
  const redis = await startRedis();
  await report("A server and its workers with Redis, which is emptied and stopped", redis).finally(() =>
    redis.child.stop(),
  );
} else console.log("\nLeft out: the run with several workers, since redis-server is not installed.");
