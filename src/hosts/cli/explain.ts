import { UsageError } from "../../base/core/errors.js";
import { explain } from "../../review/explain.js";
import { RULE_IDS, RULES } from "../../rules/list.js";
import { rulePage } from "../report/rule-page.js";
import { printable } from "../report/wording.js";
import { withProgress } from "./progress.js";
import { tuneForShortRun } from "./short-run.js";

export interface ExplainFlags {
  ir?: true;
  config?: string;
}

/** Also takes `FILE:LINE:COLUMN` and a final colon, as copied from a compiler's message. */
const FILE_AND_LINE = /^(.+?):([1-9]\d*)(?::\d+)?:?$/s;

export async function runExplain(subject: string, { ir, config }: ExplainFlags): Promise<void> {
  const rule = RULE_IDS.find((id) => id === subject);
  if (rule) {
    const { summary, level } = RULES[rule];
    return void process.stdout.write(`${rule} (${level}): ${summary}.\n\n${rulePage(rule)}`);
  }
  const [, path, line] = FILE_AND_LINE.exec(subject) ?? [];
  if (!path)
    throw new UsageError(
      `cannot explain ${subject}; give a file and a line, such as src/io.c:42, or a rule that \`tenure rules\` lists`,
    );
  tuneForShortRun();
  const text = await withProgress((onProgress) =>
    explain({ path, line: Number(line) }, { config, isBrief: !ir, onProgress }),
  );
  process.stdout.write(`${text.trimEnd().split(/\r?\n/).map(printable).join("\n")}\n`);
}
