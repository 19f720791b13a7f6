/** A summary's outcomes as lists of what to do, worked out once for all the calls that take the same exits. */
import { cached } from "../core/collections.js";
import type { Releaser } from "./incidents.js";
import { outcomesOf, type Split } from "./outcomes.js";
import { expressiblePrefix, type Exit, type Result, type Summary } from "./summary.js";
import type { Value } from "./values.js";

/** In the callee's values. */
export interface Effects {
  exit: Exit;
  used: Value[];
  /** Deepest first. */
  released: { value: Value; releaser: Releaser }[];
  /** `prefix` is as much of the value as the caller can work out. */
  escaped: { value: Value; prefix: Value }[];
  clobbered: Value[];
  writes: { address: Value; result: Result }[];
}

interface Outcomes {
  outcomes: Effects[];
  /** What is seen to be kept, on whichever outcome. */
  stored: Value[];
}

const known = new WeakMap<Summary, Map<string, Outcomes>>();

/** `fits` says for each exit whether the call may take it. */
export function effectsOf(summary: Summary, fits: boolean[], split: Split): Outcomes {
  const key = fits.includes(false) ? split + fits.map(Number).join("") : split;
  return cached(
    cached(known, summary, () => new Map<string, Outcomes>()),
    key,
    () => {
      const exits = outcomesOf(
        summary.exits.filter((_, index) => fits[index]),
        split,
      );
      const isEverReleased = (value: Value): boolean => summary.exits.some(({ released }) => released.has(value));
      const stored = [...summary.stored].concat(...exits.map(({ escaped }) => [...escaped].filter(isEverReleased)));
      return { outcomes: exits.map((exit) => listEffects(summary, exit)), stored: stored.map(expressiblePrefix) };
    },
  );
}

function listEffects(summary: Summary, exit: Exit): Effects {
  const writes = Array.from(exit.writes, ([address, result]) => ({ address, result }));
  // A buffer that the callee only regrows stays the caller's, wherever it now lies.
  const regrown = writes
    .filter(({ result }) => result.kind === "owner" && result.isOptional)
    .map(({ address }) => address.content);
  return {
    exit,
    used: [...summary.used].filter((value) => !exit.released.has(value)),
    released: Array.from(exit.released, ([value, releaser]) => ({ value, releaser })).sort(
      (a, b) => b.value.depth - a.value.depth,
    ),
    escaped: [...exit.escaped, ...summary.escaped]
      .filter((value) => !exit.released.has(value) && !regrown.includes(value))
      .map((value) => ({ value, prefix: expressiblePrefix(value) })),
    clobbered: [...summary.clobbered].filter((value) => !regrown.includes(value)).map(expressiblePrefix),
    writes,
  };
}
