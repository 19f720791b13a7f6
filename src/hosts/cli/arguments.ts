/** Parsers of flags' values. */
import { InvalidArgumentError } from "commander";
import type { Location } from "../../base/core/report.js";

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1 to 999999999.");
  return Number(text);
}

/** Git reads any text as some date, and 01/02/2024 as either of two, so only one form is taken. */
export function isoDay(text: string): string {
  const date = new Date(text);
  if (Number.isNaN(date.getTime()) || date.toISOString().slice(0, 10) !== text) {
    throw new InvalidArgumentError("Give a day as YYYY-MM-DD.");
  }
  return text;
}

/** Also takes `FILE:LINE:COLUMN` and a final colon, as copied from a compiler's message. */
export function fileAndLine(text: string): Location {
  const [, path, line] = /^(.+?):([1-9]\d*)(?::\d+)?:?$/s.exec(text) ?? [];
  if (!path) throw new InvalidArgumentError("Give a file and a line, such as src/io.c:42.");
  return { path, line: Number(line) };
}
