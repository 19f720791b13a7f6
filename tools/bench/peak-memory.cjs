// Loaded into the measured process.
process.on("exit", () => require("node:fs").writeSync(2, `peak ${process.resourceUsage().maxRSS} KiB\n`));
