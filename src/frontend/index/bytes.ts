/** Skips over the parts of C text that hold no code. Each function returns the offset just past what it skipped. */

export const NEWLINE = 10;
const RETURN = 13;
export const SPACE = 32;
export const QUOTE = 34;
export const HASH = 35;
export const APOSTROPHE = 39;
export const OPEN_PAREN = 40;
export const CLOSE_PAREN = 41;
export const STAR = 42;
export const MINUS = 45;
export const DOT = 46;
export const SLASH = 47;
export const COLON = 58;
export const SEMICOLON = 59;
export const LESS = 60;
export const EQUALS = 61;
export const GREATER = 62;
export const BACKSLASH = 92;
export const CLOSE_BRACKET = 93;
export const OPEN_BRACE = 123;
export const CLOSE_BRACE = 125;
const RAW = 82;
const RAW_PREFIX = /^(?:u8|[uUL])?R$/;
const MAX_RAW_DELIMITER = 16;

/** 1 for a byte that may be part of a name or a number. */
export const WORD = tableOf("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$").fill(1, 128);

/** 1 for a byte that makes a comparison with a `=` after it. */
export const COMPARES = tableOf("<>=!");

/** 1 for the few bytes of a body that its outline depends on. */
const MARK = tableOf("(<.>{}/#\"'");
const ENDS_DELIMITER = tableOf('()\\"').fill(1, 0, SPACE + 1);
const NOT_PLAIN = tableOf("()<>{}[]/#\\\"';-");

export function tableOf(characters: string): Uint8Array {
  const table = new Uint8Array(256);
  for (let at = 0; at < characters.length; at++) table[characters.charCodeAt(at)] = 1;
  return table;
}

export function nextMark(bytes: Buffer, start: number, isMark: Uint8Array = MARK): number {
  const length = bytes.length;
  let at = start;
  while (at < length && isMark[bytes[at] as number] === 0) at++;
  return at;
}

/** Stops at the closing parenthesis. Returns `start` for a list that holds more than types, or may be a declarator. */
export function skipPlainParameters(bytes: Buffer, start: number): number {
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
export function startOfWord(bytes: Buffer, end: number): number {
  let at = end;
  while (at > 0 && WORD[bytes[at - 1] as number]) at--;
  return at;
}

export function isDigit(byte: number): boolean {
  return byte >= 48 && byte <= 57;
}

export function skipWord(bytes: Buffer, start: number): number {
  let at = start;
  while (at < bytes.length && WORD[bytes[at] as number]) at++;
  return at;
}

/** Takes digit separators with it, which would otherwise open a character literal. */
export function skipNumber(bytes: Buffer, start: number): number {
  let at = skipWord(bytes, start);
  while (bytes[at] === APOSTROPHE && WORD[bytes[at + 1] as number]) at = skipWord(bytes, at + 1);
  return at;
}

export function skipBlanks(bytes: Buffer, start: number): number {
  let at = start;
  while (bytes[at] === SPACE || bytes[at] === 9) at++;
  return at;
}

/** Skips white space, line continuations and comments. */
export function skipTrivia(bytes: Buffer, start: number): number {
  let at = start;
  while (at < bytes.length) {
    const byte = bytes[at] as number;
    const next = byte <= SPACE || byte === BACKSLASH ? at + 1 : byte === SLASH ? skipComment(bytes, at) : at;
    if (next === at) break;
    at = next;
  }
  return at;
}

function isContinued(bytes: Buffer, newline: number): boolean {
  return bytes[bytes[newline - 1] === RETURN ? newline - 2 : newline - 1] === BACKSLASH;
}

/** Returns `start` itself if no comment starts there. */
export function skipComment(bytes: Buffer, start: number): number {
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
export function skipLiteral(bytes: Buffer, start: number): number {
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

function hasRawPrefix(bytes: Buffer, quote: number): boolean {
  return bytes[quote - 1] === RAW && RAW_PREFIX.test(bytes.toString("latin1", startOfWord(bytes, quote), quote));
}

/** Returns `quote` itself if the string is not opened or not closed as a raw one. */
function skipRawString(bytes: Buffer, quote: number): number {
  const open = nextMark(bytes, quote + 1, ENDS_DELIMITER);
  if (open - quote - 1 > MAX_RAW_DELIMITER || bytes[open] !== OPEN_PAREN) return quote;
  const closer = `)${bytes.toString("latin1", quote + 1, open)}"`;
  const close = bytes.indexOf(closer, open, "latin1");
  return close < 0 ? quote : close + closer.length;
}

/** Skips the literal that a quote opens, or the rest of the number that an apostrophe is part of. */
export function skipQuoted(bytes: Buffer, quote: number): number {
  const word = startOfWord(bytes, quote);
  const numberEnd = isDigit(bytes[word] as number) ? skipNumber(bytes, word) : quote;
  return numberEnd > quote ? numberEnd : skipLiteral(bytes, quote);
}

/** Stops at the newline that ends a directive. */
export function skipLogicalLine(bytes: Buffer, start: number): number {
  let at = start;
  while (at < bytes.length) {
    const byte = bytes[at];
    if (byte === NEWLINE && !isContinued(bytes, at)) break;
    if (byte === SLASH) at = Math.max(at + 1, skipComment(bytes, at));
    else at = byte === QUOTE ? skipLiteral(bytes, at) : at + 1;
  }
  return at;
}

export function skipByteOrderMark(bytes: Buffer): number {
  return bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? 3 : 0;
}
