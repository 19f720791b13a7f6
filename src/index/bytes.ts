/** Skips over the parts of C text that hold no code. Each function returns the offset just past what it skipped. */

// Numbers, and first in the file, so that the bundler writes them into the loops that use them.
export const NEWLINE = 10;
const RETURN = 13;
export const SPACE = 32;
export const QUOTE = 34;
export const HASH = 35;
export const APOSTROPHE = 39;
export const OPEN_PAREN = 40;
export const CLOSE_PAREN = 41;
export const STAR = 42;
export const COMMA = 44;
export const MINUS = 45;
export const DOT = 46;
export const SLASH = 47;
export const COLON = 58;
export const SEMICOLON = 59;
export const LESS = 60;
export const EQUALS = 61;
export const GREATER = 62;
export const OPEN_BRACKET = 91;
export const BACKSLASH = 92;
export const CLOSE_BRACKET = 93;
export const OPEN_BRACE = 123;
export const CLOSE_BRACE = 125;
export const TILDE = 126;
const RAW_PREFIX = 82;
const MAX_RAW_DELIMITER = 16;

/** 1 for a byte that may be part of a name or a number. */
export const WORD = tableOf("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$").fill(1, 128);

/** 1 for the few bytes of a body that its outline depends on. */
const MARK = tableOf("(<.>{}/#\"'");
const ENCODING = tableOf("uUL");
const ENDS_DELIMITER = tableOf('()\\"').fill(1, 0, SPACE + 1);
const NOT_PLAIN = tableOf("()<>{}[]/#\\\"';-");

export function tableOf(characters: string): Uint8Array {
  const table = new Uint8Array(256);
  for (let at = 0; at < characters.length; at++) table[characters.charCodeAt(at)] = 1;
  return table;
}

export function nextMark(bytes: Uint8Array, start: number, isMark: Uint8Array = MARK): number {
  const length = bytes.length;
  let at = start;
  while (at < length && isMark[bytes[at] as number] === 0) at++;
  return at;
}

/** Stops at the closing parenthesis. Returns `start` for a list that holds more than types, or may be a declarator. */
export function skipPlainParameters(bytes: Uint8Array, start: number): number {
  const length = bytes.length;
  let angles = 0;
  let close = nextMark(bytes, start, NOT_PLAIN);
  for (; close < length && angles >= 0; close = nextMark(bytes, close + 1, NOT_PLAIN)) {
    if (bytes[close] === LESS) angles++;
    else if (bytes[close] === GREATER) angles--;
    else break;
  }
  let next = close + 1;
  while (next < length && (bytes[next] as number) <= SPACE) next++;
  if (next >= length || angles !== 0 || bytes[close] !== CLOSE_PAREN) return start;
  const after = bytes[next] as number;
  return after === SEMICOLON || after === OPEN_BRACE || NOT_PLAIN[after] === 0 ? close : start;
}

/** Steps back from `end` over the bytes of a name or a number. */
export function startOfWord(bytes: Uint8Array, end: number): number {
  let at = end;
  while (at > 0 && WORD[bytes[at - 1] as number]) at--;
  return at;
}

export function isDigit(byte: number): boolean {
  return byte >= 48 && byte <= 57;
}

export function skipWord(bytes: Uint8Array, start: number): number {
  let at = start;
  while (at < bytes.length && WORD[bytes[at] as number]) at++;
  return at;
}

/** Takes digit separators with it, which would otherwise open a character literal. */
export function skipNumber(bytes: Uint8Array, start: number): number {
  let at = skipWord(bytes, start);
  while (bytes[at] === APOSTROPHE && WORD[bytes[at + 1] as number]) at = skipWord(bytes, at + 1);
  return at;
}

export function skipBlanks(bytes: Uint8Array, start: number): number {
  let at = start;
  while (bytes[at] === SPACE || bytes[at] === 9) at++;
  return at;
}

export function hasNewline(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if (bytes[at] === NEWLINE) return true;
  return false;
}

function isContinued(bytes: Uint8Array, newline: number): boolean {
  return bytes[bytes[newline - 1] === RETURN ? newline - 2 : newline - 1] === BACKSLASH;
}

/** Returns `start` itself if no comment starts there. */
export function skipComment(bytes: Uint8Array, start: number): number {
  const length = bytes.length;
  let at = start + 2;
  if (bytes[start + 1] === STAR) {
    for (at++; at < length; at++) if (bytes[at] === SLASH && bytes[at - 1] === STAR) return at + 1;
    return length;
  }
  if (bytes[start + 1] !== SLASH) return start;
  while (at < length && (bytes[at] !== NEWLINE || isContinued(bytes, at))) at++;
  return at;
}

/** A literal that is never closed ends with its line. */
export function skipLiteral(bytes: Uint8Array, start: number): number {
  const quote = bytes[start];
  const rawEnd = quote === QUOTE && hasRawPrefix(bytes, start) ? skipRawString(bytes, start) : start;
  if (rawEnd > start) return rawEnd;
  for (let at = start + 1; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === quote) return at + 1;
    if (byte === NEWLINE) return at;
    if (byte === BACKSLASH) at += bytes[at + 1] === RETURN ? 2 : 1;
  }
  return bytes.length;
}

/** Whether `R`, `LR`, `uR`, `UR` or `u8R` stands before a quote. */
function hasRawPrefix(bytes: Uint8Array, quote: number): boolean {
  if (bytes[quote - 1] !== RAW_PREFIX) return false;
  const start = startOfWord(bytes, quote);
  if (start === quote - 2) return ENCODING[bytes[start] as number] === 1;
  if (start !== quote - 3) return start === quote - 1;
  return bytes[start] === "u".charCodeAt(0) && bytes[start + 1] === "8".charCodeAt(0);
}

/** Returns `quote` itself if the string is not opened or not closed as a raw one. */
function skipRawString(bytes: Uint8Array, quote: number): number {
  const open = nextMark(bytes, quote + 1, ENDS_DELIMITER);
  const size = open - quote - 1;
  if (size > MAX_RAW_DELIMITER || bytes[open] !== OPEN_PAREN) return quote;
  for (let close = open + 1; close + size + 1 < bytes.length; close++) {
    if (bytes[close] !== CLOSE_PAREN || bytes[close + size + 1] !== QUOTE) continue;
    let same = 0;
    while (same < size && bytes[close + 1 + same] === bytes[quote + 1 + same]) same++;
    if (same === size) return close + size + 2;
  }
  return quote;
}

/** Skips the literal that a quote opens, or the rest of the number that an apostrophe is part of. */
export function skipQuoted(bytes: Uint8Array, quote: number): number {
  const word = startOfWord(bytes, quote);
  const numberEnd = isDigit(bytes[word] as number) ? skipNumber(bytes, word) : quote;
  return numberEnd > quote ? numberEnd : skipLiteral(bytes, quote);
}

/** Stops at the newline that ends a directive. */
export function skipLogicalLine(bytes: Uint8Array, start: number): number {
  let at = start;
  while (at < bytes.length) {
    const byte = bytes[at];
    if (byte === NEWLINE && !isContinued(bytes, at)) break;
    if (byte === SLASH) at = Math.max(at + 1, skipComment(bytes, at));
    else at = byte === QUOTE ? skipLiteral(bytes, at) : at + 1;
  }
  return at;
}

export function skipByteOrderMark(bytes: Uint8Array): number {
  return bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? 3 : 0;
}
