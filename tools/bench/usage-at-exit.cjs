// Loaded into each measured process. A git that it has not waited for would be missing from its processor time.
const { descendantsOf } = require("./process-tree.cjs");

process.on("exit", () => {
  const unreaped = process.env.BENCH_CLOCK === "cpu" ? descendantsOf(process.pid) : [];
  const milliseconds = unreaped.reduce((sum, { own, reaped }) => sum + own + reaped, 0);
  require("node:fs").writeSync(2, `peak ${process.resourceUsage().maxRSS} KiB, unreaped ${milliseconds}\n`);
});
