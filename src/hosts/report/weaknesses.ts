import type { Kind } from "../../base/core/rule-info.js";

export interface Weakness {
  /** Numbers in MITRE's Common Weakness Enumeration. */
  cwes: number[];
  /** Code scanning calls 7.0 and over high, 4.0 and over medium, and the rest low. */
  severity: string;
}

// What can corrupt memory is high. What can only exhaust or crash the process is medium.
const BY_KIND: Partial<Record<string, Weakness>> = {
  leak: { cwes: [401, 772], severity: "5.0" },
  "use-after-free": { cwes: [416], severity: "8.0" },
  "double-free": { cwes: [415], severity: "8.0" },
  "bad-free": { cwes: [763], severity: "7.0" },
  dangling: { cwes: [825], severity: "7.0" },
  "use-after-move": { cwes: [672], severity: "5.0" },
  null: { cwes: [476], severity: "5.0" },
  bounds: { cwes: [119], severity: "8.0" },
  "weakened-check": { cwes: [754], severity: "3.0" },
};

/** "Improper Control of a Resource Through its Lifetime", which a kind with no closer entry falls under. */
const ANY_LIFETIME_FAULT: Weakness = { cwes: [664], severity: "5.0" };

export function weaknessOf(kind: Kind): Weakness {
  return BY_KIND[kind] ?? ANY_LIFETIME_FAULT;
}
