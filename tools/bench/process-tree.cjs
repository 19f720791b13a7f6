// Reads Linux's /proc.
const { readdirSync, readFileSync } = require("node:fs");

const MILLISECONDS_PER_TICK = 10;

/** A process's processor time in milliseconds: its own, and that of the children that it has waited for. */
function usageOf(pid) {
  const text = readFileSync(`/proc/${pid}/stat`, "latin1");
  const fields = text
    .slice(text.lastIndexOf(")") + 2)
    .split(" ")
    .map(Number);
  const time = (at) => (fields[at] + fields[at + 1]) * MILLISECONDS_PER_TICK;
  return { pid, parent: fields[1], own: time(11), reaped: time(13) };
}

function descendantsOf(pid) {
  const all = readdirSync("/proc").flatMap((name) => {
    try {
      return /^\d+$/.test(name) ? [usageOf(Number(name))] : [];
    } catch {
      return []; // It has just ended.
    }
  });
  const below = (parent) => all.filter((one) => one.parent === parent).flatMap((one) => [one, ...below(one.pid)]);
  return below(pid);
}

module.exports = { usageOf, descendantsOf };
