/** The names in a body that lead to its file later: the functions that it calls and the fields that it uses. */
import { hashBytes, Space } from "../keys.js";
import type { OutlineBuilder } from "./builder.js";
import * as Byte from "../bytes.js";

/** Notes the name before the `(` or `<` at `mark`, if there is one. */
export function noteCall(bytes: Buffer, mark: number, outline: OutlineBuilder): void {
  let end = mark;
  // With a space before it, `<` compares.
  if (bytes[mark] === Byte.OPEN_PAREN) while ((bytes[end - 1] ?? Infinity) <= Byte.SPACE) end--;
  const start = Byte.startOfWord(bytes, end);
  if (start < end && !Byte.isDigit(bytes[start] as number)) outline.mention(Space.call, hashBytes(bytes, start, end));
}

/** Notes the name after the `.` or `->` that ends at `mark`, unless it is called. Returns where it ends. */
export function noteField(bytes: Buffer, mark: number, outline: OutlineBuilder): number {
  if (bytes[mark] === Byte.GREATER && bytes[mark - 1] !== Byte.MINUS) return mark + 1;
  const start = Byte.skipTrivia(bytes, mark + 1);
  const end = Byte.skipWord(bytes, start);
  if (end === start || Byte.isDigit(bytes[start] as number)) return end;
  const isCalled = bytes[Byte.skipTrivia(bytes, end)] === Byte.OPEN_PAREN;
  if (!isCalled) outline.mention(Space.fieldUse, hashBytes(bytes, start, end));
  return end;
}
