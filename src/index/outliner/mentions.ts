/** The names in a body that lead to its file later: the functions that it calls and the fields that it uses. */
import * as Byte from "../bytes.js";
import { HASH_SEED, hashBytes, hashStep, Space } from "../keys.js";
import { OutlineBuilder } from "./builder.js";

/** Notes the name before the `(` or `<` at `mark`, if there is one. */
export function noteCall(bytes: Uint8Array, mark: number, outline: OutlineBuilder): void {
  const end = bytes[mark - 1] === Byte.SPACE && bytes[mark] === Byte.OPEN_PAREN ? mark - 1 : mark;
  const start = Byte.startOfWord(bytes, end);
  if (start < end && !Byte.isDigit(bytes[start] as number)) outline.mention(Space.call, hashBytes(bytes, start, end));
}

/** Notes the name at `start`, unless it is called. Returns where it ends. */
export function noteField(bytes: Uint8Array, start: number, outline: OutlineBuilder): number {
  const length = bytes.length;
  let hash = HASH_SEED;
  let at = start;
  for (; at < length && Byte.WORD[bytes[at] as number]; at++) hash = hashStep(hash, bytes[at] as number);
  if (at === start || Byte.isDigit(bytes[start] as number)) return at;
  const next = bytes[at];
  const isCalled =
    next === Byte.OPEN_PAREN || next === Byte.LESS || (next === Byte.SPACE && bytes[at + 1] === Byte.OPEN_PAREN);
  if (!isCalled) outline.mention(Space.fieldUse, hash);
  return at;
}
