/** A rule's page in the manual, which is also its help in SARIF and in `explain`. */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { RuleId } from "../../rules/list.js";

/** As Markdown, without its title. Its links lead into the manual, which the reader lacks, so only their text stays. */
export function rulePage(id: RuleId): string {
  const root = dirname(createRequire(import.meta.url).resolve("tenure/package.json"));
  const page = readFileSync(join(root, "docs/rules", `${id}.md`), "utf8").replaceAll("\r\n", "\n");
  const body = page.replace(/^# .*\n+/, "").replace(/(```[^]*?```|`[^`]*`)|\[([^\]]+)\]\([^)]+\)/g, "$1$2");
  return `${body}
## Making it stop

To silence one finding, write \`// tenure-ignore ${id}: the reason\` on its line or above it. To turn the rule off, put
\`rules: { ${id}: off }\` in \`.github/tenure.yml\`.
`;
}
