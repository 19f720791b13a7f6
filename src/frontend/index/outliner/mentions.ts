/** The names in a body that lead to its file later: the functions that it calls and the fields that it uses. */
import { hashBytes, Space } from "../keys.js";
import type { OutlineBuilder } from "./builder.js";
import * as Byte from "../bytes.js";

/** Notes the name before the `(` or `<` at `mark`, if there is one. */
export function noteCall(bytes: Buffer, mark: number, outline: OutlineBuilder): void {
  const end = bytes[mark - 1] === Byte.SPACE && bytes[mark] === Byte.OPEN_PAREN ? mark - 1 : mark;
  const start = Byte.startOfWord(bytes, end);
  if (start < end && !Byte.isDigit(bytes[start] as number)) outline.mention(Space.call, hashBytes(bytes, start, end));
}

/** Notes the name at `start`, unless it is called. Returns where it ends. */
export function noteField(bytes: Buffer, start: number, outline: OutlineBuilder): number {
  const end = Byte.skipWord(bytes, start);
  if (end === start || Byte.isDigit(bytes[start] as number)) return end;
  const next = bytes[end];
  const isCalled =
    next === Byte.OPEN_PAREN || next === Byte.LESS || (next === Byte.SPACE && bytes[end + 1] === Byte.OPEN_PAREN);
  if (!isCalled) outline.mention(Space.fieldUse, hashBytes(bytes, start, end));
  return end;
}
