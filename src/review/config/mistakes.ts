/** Words the schema's complaints for the person who wrote the file. */
import { closest } from "fastest-levenshtein";
import type { z } from "zod";
import { settingsJsonSchema } from "./settings-schema.js";

export type KeyPath = readonly PropertyKey[];

export interface Mistake {
  path: KeyPath;
  note: string;
}

const TYPE_NAMES: Record<string, string> = {
  array: "a list",
  boolean: "`true` or `false`",
  int: "a whole number",
  number: "a number",
  object: "a set of `key: value` lines",
  record: "a set of `key: value` lines",
  string: "text",
};

// Longer than any valid name, and it keeps a pasted paragraph out of the check run.
const MAX_QUOTED_LENGTH = 60;

/** The issue must come from a parse with `reportInput`. */
export function mistakesOf(issue: z.core.$ZodIssue): Mistake[] {
  if (issue.code !== "unrecognized_keys") {
    return [{ path: issue.path, note: `${spell(issue.path)} ${complaint(issue)}` }];
  }
  const valid = keysAt(issue.path);
  return issue.keys.map((key) => {
    const path = [...issue.path, key];
    return { path, note: `${spell(path)} is not a known key. ${suggest(key, valid)}` };
  });
}

function complaint(issue: z.core.$ZodIssue): string {
  switch (issue.code) {
    case "invalid_type":
      return issue.input === undefined ? "is missing." : `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}.`;
    case "invalid_value": {
      const valid = issue.values.map(String);
      const rule = `must be one of ${valid.map(quote).join(", ")}.`;
      return typeof issue.input === "string" ? `${rule} ${suggest(issue.input, valid)}` : rule;
    }
    case "too_small":
      return issue.origin === "string" ? "is empty." : `must be at least ${issue.minimum}.`;
    case "too_big":
      return `must be at most ${issue.maximum}${issue.origin === "string" ? " characters long" : ""}.`;
    case "invalid_key":
      return `${issue.issues[0]?.message ?? issue.message}.`;
    default:
      return `${issue.message}.`;
  }
}

function suggest(written: string, valid: string[]): string {
  const plain = written.slice(0, MAX_QUOTED_LENGTH).normalize("NFKC").toLowerCase();
  return `Did you mean ${quote(closest(plain, valid))}?`;
}

function keysAt(path: KeyPath): string[] {
  let schema = settingsJsonSchema();
  for (const key of path) {
    schema = (typeof key === "number" ? schema.items : schema.properties?.[String(key)]) as typeof schema;
  }
  return Object.keys(schema.properties ?? {});
}

function spell(path: KeyPath): string {
  if (path.length === 0) return "The file";
  const steps = path.map((key, depth) => (typeof key === "number" ? `[${key}]` : `${depth ? "." : ""}${String(key)}`));
  return quote(steps.join(""));
}

function quote(text: string): string {
  return `\`${text.slice(0, MAX_QUOTED_LENGTH).replace(/[`\p{Cc}]/gu, " ")}\``;
}
