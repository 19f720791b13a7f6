/** Fills in a draft's names, so that no fix can depend on one spelling. */
import type { Kit } from "./draft.js";

const NOUNS = "ledger parcel route sensor glyph ticket mesh packet track shard tile quota lexer relay".split(" ");

const LOCALS: Record<string, string[]> = {
  mode: ["mode", "kind", "op", "level", "request"],
  object: ["item", "obj", "cur", "work", "res", "p", "data"],
  other: ["extra", "aux", "second", "spare", "q"],
  status: ["ret", "rc", "err", "status", "result", "rv"],
  total: ["total", "sum", "count", "n", "score"],
  part: ["part", "view", "piece", "inner", "at"],
  label: ["out", "done", "cleanup", "fail", "end", "error"],
};

export interface Names {
  stem: string;
  fill(text: string): string;
}

export function chooseNames(kit: Kit, serial: number): Names {
  const stem = `${kit.oneOf(...NOUNS)}${serial}`;
  const typeStem = stem.replace(/^./, (initial) => initial.toUpperCase());
  const locals = new Map(Object.entries(LOCALS).map(([role, names]) => [role, kit.oneOf(...names)]));
  const fill = (text: string): string =>
    text
      .replace(/\$(?=[a-z])/g, `${stem}_`)
      .replace(/\$(?=[A-Z])/g, typeStem)
      .replace(/@([a-z]+)/g, (written, role: string) => locals.get(role) ?? written);
  return { stem, fill };
}
