/** Checks on real commits that no changed statement passes unseen. Exits 1 if one does. */
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { audit } from "./audit.js";

const USAGE = "usage: npm run unread -- --repo DIR COMMIT... | --commits LIST.jsonl --clones 'clones/{owner}/{name}'";
const MAX_SHOWN = 5;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { repo: { type: "string" }, commits: { type: "string" }, clones: { type: "string" } },
});

function listedIn(list: string, clones: string): { repo: string; commit: string }[] {
  return readFileSync(list, "utf8")
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => {
      const { repo, commit } = JSON.parse(line) as { repo: string; commit: string };
      const [owner = "", name = ""] = repo.split("/");
      return { repo: clones.replaceAll("{owner}", owner).replaceAll("{name}", name), commit };
    });
}

const commits =
  values.commits && values.clones
    ? listedIn(values.commits, values.clones)
    : positionals.map((commit) => ({ repo: values.repo ?? ".", commit }));
if (commits.length === 0) {
  console.error(USAGE);
  process.exit(2);
}

const totals = { commits: commits.length, functions: 0, analyzed: 0, skips: 0, statementLines: 0, unseen: 0 };
for (const { repo, commit } of commits) {
  const { coverage, statementLines, unseen } = await audit(repo, commit);
  const say = (text: string): void => console.log(`${repo} ${commit.slice(0, 10)} ${text}`);
  for (const { path, line, endLine, reason } of coverage.skipped.slice(0, MAX_SHOWN))
    say(`skipped ${path}:${line}-${endLine}: ${reason}`);
  for (const { path, line, text } of unseen.slice(0, MAX_SHOWN)) say(`UNSEEN ${path}:${line}: ${text}`);
  totals.functions += coverage.functions;
  totals.analyzed += coverage.analyzed;
  totals.skips += coverage.skipped.length;
  totals.statementLines += statementLines;
  totals.unseen += unseen.length;
}
console.log(JSON.stringify(totals));
process.exitCode = totals.unseen > 0 ? 1 : 0;
