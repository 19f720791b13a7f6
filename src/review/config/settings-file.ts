import { type Alias, type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import type { Step } from "../../base/core/report.js";
import { DEFAULT_SETTINGS, type Settings } from "../../base/core/settings.js";
import { type KeyPath, mistakesOf } from "./mistakes.js";
import { SETTINGS_PATH } from "./paths.js";
import { settingsSchema } from "./settings-schema.js";

export interface ParsedSettings {
  settings: Settings;
  problems: Step[];
}

// Room for thousands of function rows.
export const MAX_KIB = 256;

/** A mistake costs only the entry that holds it. A file that cannot be read at all gives the defaults. */
export function parseSettings(bytes: Buffer): ParsedSettings {
  if (bytes.length > MAX_KIB * 1024) return unreadable(1, `The file is larger than ${MAX_KIB} KiB.`);
  if (bytes.includes(0)) return unreadable(1, "The file holds NUL bytes, as UTF-16 does. Save it as UTF-8.");

  // YAML ends a line at a lone CR too, but the library does not, and would read the whole file as one comment.
  const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false });
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  const [error] = document.errors;
  if (error) return unreadable(lineAt(error.pos[0]), `The file is not valid YAML: ${error.message}.`);

  const alias = firstUnresolvedAlias(document);
  if (alias) {
    const cause = "The file is not valid YAML: an alias has no anchor. Quote text that starts with `*`.";
    return unreadable(lineAt(alias.range?.[0] ?? 0), cause);
  }

  keepNumbersAsWritten(document.get("defines"));
  let data: unknown;
  try {
    data = withoutEmptySections(document.toJS());
  } catch (cause) {
    // Aliases that multiply without bound are refused only here.
    return unreadable(1, `The file is not valid YAML: ${(cause as Error).message}.`);
  }

  const issues = settingsSchema.safeParse(data, { reportInput: true }).error?.issues ?? [];
  const mistakes = issues.flatMap(mistakesOf);
  const problems = mistakes.map(({ path, note }) => problem(lineAt(offsetOf(document, path)), note));
  const faulty = mistakes.map(({ path }) => path);
  const sound = settingsSchema.parse(withoutEntries(data, faulty) ?? {});
  return { settings: { ...DEFAULT_SETTINGS, ...sound }, problems: problems.sort((a, b) => a.line - b.line) };
}

function problem(line: number, note: string): Step {
  return { path: SETTINGS_PATH, line, note };
}

function unreadable(line: number, cause: string): ParsedSettings {
  return { settings: DEFAULT_SETTINGS, problems: [problem(line, `${cause} The defaults apply.`)] };
}

/** A glob such as `*.pb.cc` reads as an alias. */
function firstUnresolvedAlias(document: Document): Alias | undefined {
  const anchors = new Set<string | undefined>();
  let unresolved: Alias | undefined;
  visit(document, {
    Value: (_, node) => void anchors.add(node.anchor),
    Alias: (_, node) => {
      if (!anchors.has(node.source)) unresolved ??= node;
    },
  });
  return unresolved;
}

/** YAML and C disagree on numbers such as `010` and `1.10`. */
function keepNumbersAsWritten(defines: unknown): void {
  if (!isMap(defines)) return;
  for (const { value } of defines.items) {
    if (isScalar(value) && typeof value.value === "number") value.value = value.source;
  }
}

/** A key whose entries are all commented out reads as null. */
function withoutEmptySections(data: unknown): unknown {
  if (!isRecord(data)) return data ?? {};
  return Object.fromEntries(Object.entries(data).filter(([, value]) => value !== null));
}

/** Drops each top-level key, or entry under one, that a path leads into. Half a function row would mislead. */
function withoutEntries(value: unknown, paths: KeyPath[], depth = 0): unknown {
  if (paths.length === 0) return value;
  if (depth === 2 || paths.some((path) => path.length === depth)) return undefined;
  const kept = Object.entries(value as object).flatMap(([key, entry]) => {
    const inside = paths.filter((path) => String(path[depth]) === key);
    const rest = withoutEntries(entry, inside, depth + 1);
    return rest === undefined ? [] : [[key, rest] as const];
  });
  return Array.isArray(value) ? kept.map(([, entry]) => entry) : Object.fromEntries(kept);
}

/** Where the path's last key is written, or for a missing key the entry that lacks it. */
function offsetOf(document: Document, path: KeyPath): number {
  if (path.length === 0) return document.contents?.range?.[0] ?? 0;
  const parentPath = path.slice(0, -1);
  const parent = document.getIn(parentPath, true);
  const last = path.at(-1);
  let node: unknown;
  if (isSeq(parent)) node = parent.items[Number(last)];
  if (isMap(parent)) node = parent.items.find(({ key }) => String(key) === last)?.key;
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, parentPath);
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
