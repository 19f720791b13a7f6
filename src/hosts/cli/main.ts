import { CommanderError } from "commander";
import { UsageError } from "../../base/core/errors.js";
import { printable } from "../report/wording.js";
import { rerunIfConfined } from "./address-space.js";
import { createProgram } from "./program.js";

const COULD_NOT_RUN = 2;

// A reader such as `head` may close the pipe early, which changes nothing about the result.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") fail(`could not write the output: ${error.message}`);
});

const rerun = rerunIfConfined();
if (rerun) process.exit(rerun.status ?? COULD_NOT_RUN);

createProgram()
  .parseAsync()
  .catch((error: unknown) => {
    if (error instanceof CommanderError && (error.exitCode === 0 || error.code === "commander.help")) {
      process.exitCode = error.exitCode === 0 ? 0 : COULD_NOT_RUN;
    } else if (error instanceof CommanderError || error instanceof UsageError) {
      fail(error.message.replace(/^error: /, ""));
    } else {
      fail("internal error; this is a bug in Tenure, so please report it with the command and the lines below");
      console.error(error);
    }
  });

function fail(message: string): void {
  process.stderr.write(`tenure: ${printable(message.replaceAll("\n", " "))}\n`);
  process.exitCode = COULD_NOT_RUN;
}
