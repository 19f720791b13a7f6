import { constants, getPriority, setPriority } from "node:os";

const STEPS = 5;

/** Lets a process give way to the one that started it, which has webhooks to answer. */
export function giveWay(pid: number): void {
  try {
    setPriority(pid, Math.min(getPriority() + STEPS, constants.priority.PRIORITY_LOW));
  } catch {
    // The process has ended already, or this system does not allow it.
  }
}
