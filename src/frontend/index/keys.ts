/** The index is keyed by 32-bit hashes. A collision costs a wasted look, as every hit is checked against its name. */

const HASH_SEED = 0x811c9dc5 | 0;

function hashStep(hash: number, byte: number): number {
  return Math.imul(hash ^ byte, 0x01000193);
}

export function hashName(name: string): number {
  let hash = HASH_SEED;
  for (let index = 0; index < name.length; index++) hash = hashStep(hash, name.charCodeAt(index));
  return hash;
}

export function hashBytes(bytes: Uint8Array, start: number, end: number): number {
  let hash = HASH_SEED;
  for (let at = start; at < end; at++) hash = hashStep(hash, bytes[at] as number);
  return hash;
}

/** The namespaces of the index. A class's members are keyed by the hash of the class's name instead. */
export const Space = { global: 1, macro: 2, method: 3, call: 4, fieldUse: 5, fileName: 6, base: 7 } as const;
export type Space = (typeof Space)[keyof typeof Space];

/**
 * A key's highest bits choose its place in the index. They keep the kinds apart, so that the many questions after
 * macros and headers fall on a few pages, away from the mentions that make up most of the index.
 */
export function keyOf(space: number, nameHash: number): number {
  const product = Math.imul(nameHash ^ Math.imul(space, 0x9e3779b1), 0x85ebca6b);
  const mixed = product ^ (product >>> 15);
  if (space === Space.call || space === Space.fieldUse) return (0b1 << 31) | (mixed >>> 1);
  if (space === Space.macro) return (0b001 << 29) | (mixed >>> 3);
  return space === Space.fileName ? mixed >>> 3 : (0b01 << 30) | (mixed >>> 2);
}
