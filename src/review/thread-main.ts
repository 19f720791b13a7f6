/** The entry of a thread that takes a share of the functions of a check or a review. */
import { setTimeout } from "node:timers/promises";
import { workerData } from "node:worker_threads";
import { check } from "./check.js";
import { review } from "./review.js";
import { ShareDone, type Assignment } from "./threads.js";

/** Only the thread that started git can collect it, and git ends as soon as its input does. */
const WAIT_FOR_GIT_MS = 1000;

const { command, options, seat } = workerData as Assignment;
try {
  await (command === "check" ? check({ ...options, seat }) : review({ ...options, seat }));
} catch (error) {
  if (!(error instanceof ShareDone)) throw error;
} finally {
  await setTimeout(WAIT_FOR_GIT_MS);
}
