/** The index is keyed by 32-bit hashes. A collision costs a wasted look, as every hit is checked against its name. */

export const HASH_SEED: number = 0x811c9dc5 | 0;

export function hashStep(hash: number, byte: number): number {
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
export const enum Space {
  global = 1,
  macro = 2,
  method = 3,
  call = 4,
  fieldUse = 5,
  fileName = 6,
  base = 7,
}

export function keyOf(space: number, nameHash: number): number {
  const mixed = Math.imul(nameHash ^ Math.imul(space, 0x9e3779b1), 0x85ebca6b);
  return mixed ^ (mixed >>> 15);
}
