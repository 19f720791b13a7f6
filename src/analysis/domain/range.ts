import { union } from "../../base/core/collections.js";

/** What is known of an integer or pointer: its bounds, and the values between them that it is not. */
export interface Range {
  min: number;
  max: number;
  holes: readonly number[];
}

const MAX_HOLES = 12;

const NO_HOLES: readonly number[] = [];

/** Every range is made here, so that the compiler sees one shape. */
export function between(min: number, max: number, holes = NO_HOLES): Range {
  return { min, max, holes };
}

export function allBut(value: number): Range {
  return between(-Infinity, Infinity, [value]);
}

export const ANY = between(-Infinity, Infinity);
export const NULL = between(0, 0);
export const POSITIVE = between(1, Infinity);
export const NEGATIVE = between(-Infinity, -1);
export const NONZERO = allBut(0);

export function allows({ min, max, holes }: Range, value: number): boolean {
  return min <= value && value <= max && (holes.length === 0 || !holes.includes(value));
}

export function isNull(range: Range): boolean {
  return range.min === 0 && range.max === 0;
}

/** Undefined when it may be either. */
export function truthOf(range: Range): boolean | undefined {
  return allows(range, 0) ? (range.min === range.max ? false : undefined) : true;
}

/** Undefined when no value is in both. */
export function intersect(a: Range, b: Range): Range | undefined {
  if (a === ANY || b === ANY) return a === ANY ? b : a;
  let min = Math.max(a.min, b.min);
  let max = Math.min(a.max, b.max);
  if (a.holes.length + b.holes.length === 0) return min > max ? undefined : between(min, max);
  const holes = union(a.holes, b.holes);
  while (holes.includes(min)) min++;
  while (holes.includes(max)) max--;
  if (min > max) return undefined;
  const inside = min === max ? NO_HOLES : holes.filter((hole) => min < hole && hole < max);
  return between(min, max, inside.length > MAX_HOLES ? inside.slice(0, MAX_HOLES) : inside);
}

export function hull(a: Range, b: Range): Range {
  if (sameRange(a, b)) return a;
  const min = Math.min(a.min, b.min);
  const max = Math.max(a.max, b.max);
  const holes: number[] = [];
  const consider = (hole: number): void => {
    if (min < hole && hole < max && !allows(a, hole) && !allows(b, hole) && !holes.includes(hole)) holes.push(hole);
  };
  // The members of an enumeration lie close together, and the ones between two of them matter.
  if (max - min <= MAX_HOLES) for (let step = 1; step < max - min; step++) consider(min + step);
  else consider(0);
  a.holes.forEach(consider);
  b.holes.forEach(consider);
  return min === -Infinity && max === Infinity && holes.length === 0 ? ANY : between(min, max, holes);
}

export function sameRange(a: Range, b: Range): boolean {
  return (
    a === b ||
    (a.min === b.min &&
      a.max === b.max &&
      a.holes.length === b.holes.length &&
      a.holes.every((hole) => b.holes.includes(hole)))
  );
}

export function showRange({ min, max, holes }: Range): string {
  if (min === max) return String(min);
  const bounds = [
    ...(min > -Infinity ? [`>= ${min}`] : []),
    ...(max < Infinity ? [`<= ${max}`] : []),
    ...holes.map((hole) => `!= ${hole}`),
  ];
  return bounds.join(" and ") || "anything";
}
