/** The report in reviewdog's Diagnostic Format. */
import { isUtf8 } from "node:buffer";
import type { Edit, Location } from "../../base/core/report.js";
import type { Finding, Report } from "../../review/report.js";
import { messageAtAnchor } from "./wording.js";

const SEVERITIES = { note: "INFO", warning: "WARNING", error: "ERROR" } as const;

export function formatRdjson({ findings }: Report, sources: Map<string, Buffer>): string {
  // Findings may share a fix, which must be applied only once.
  const offered = new Set<string>();
  const diagnostics = findings.map((finding) => {
    const edit = suggestedEdit(finding, sources);
    const isFirst = finding.fix !== null && !offered.has(finding.fix.patch);
    if (edit && finding.fix) offered.add(finding.fix.patch);
    return {
      message: messageAtAnchor(finding),
      location: location(finding.anchor ?? finding),
      severity: SEVERITIES[finding.level],
      code: { value: finding.rule },
      suggestions: edit && isFirst ? [suggestion(edit)] : [],
      related_locations: [...finding.trace, ...finding.evidence].map((step) => ({
        message: step.note,
        location: location(step),
      })),
    };
  });
  return `${JSON.stringify({ source: { name: "tenure" }, diagnostics }, null, 2)}\n`;
}

/** A suggestion is applied by itself, to the diagnostic's file, and half of a fix may do harm. So only a whole one is given. */
function suggestedEdit(finding: Finding, sources: Map<string, Buffer>): Edit | undefined {
  const { fix, anchor } = finding;
  const [edit, ...others] = fix?.edits ?? [];
  if (!fix || !edit || others.length > 0 || edit.path !== (anchor ?? finding).path) return undefined;
  const source = sources.get(edit.path);
  // `check` has no diff, and so no fix of its is for one click.
  return (anchor ? fix.oneClick : source && isUtf8(source)) ? edit : undefined;
}

/** A range without columns covers whole lines. The host supplies the line ends. */
function suggestion({ startLine, endLine, text }: Edit): object {
  return { range: { start: { line: startLine }, end: { line: endLine } }, text: text.replaceAll("\r", "") };
}

function location({ path, line }: Location): object {
  return { path, range: { start: { line } } };
}
