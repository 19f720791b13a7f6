/** What a shape writes, and the seeded choices that it writes it with. */
import { pick, type Random } from "../load/random.js";

export type Language = "c" | "cc";

/**
 * In each text, `$word` and `$Word` are global names that no other program has, and `@role` is a local name from
 * `names.ts`. A line that starts with `- ` is only in the faulty program, and one with `+ ` only in its correct twin.
 */
export interface Draft {
  /** All that Tenure sees. */
  source: string;
  /** Definitions of what `source` only declares. */
  unseen?: string;
  /** Statements that take the path numbered `path`. By default they print `$run(path)`. */
  drive?: string;
  /** The faulty program's behaviour is undefined, so its twin says what is right. */
  isCorrupt?: boolean;
  /** Reviewed as a change, with the twin as its base. */
  isChange?: boolean;
  /** It includes what it needs itself, and is also compiled alone: among others, a missing header would not show. */
  hasOwnHeaders?: boolean;
}

export interface Shape {
  /** Absent when the shape is valid in both. */
  language?: Language;
  write(kit: Kit): Draft;
}

export const inCpp = (write: Shape["write"]): Shape => ({ language: "cc", write });
export const inEither = (write: Shape["write"]): Shape => ({ write });

export class Kit {
  /** Helpers that the chosen ingredients call, to stand above the source. */
  readonly helpers = new Set<string>();
  /** Path 0 takes no exit. */
  lastPath = 0;

  constructor(
    private readonly random: Random,
    readonly language: Language,
  ) {}

  oneOf<T>(...choices: T[]): T {
    return pick(this.random, choices)!;
  }

  chance(share: number): boolean {
    return this.random() < share;
  }

  upTo(most: number, write: () => string): string {
    return Array.from({ length: Math.floor(this.random() * (most + 1)) }, write).join("\n");
  }

  newPath(): number {
    return ++this.lastPath;
  }

  /** A condition that holds on one new path. */
  when(): string {
    return `@mode == ${this.newPath()}`;
  }

  /** C++ needs a cast from `void *`. */
  cast(type: string): string {
    return this.language === "cc" ? `(${type})` : "";
  }
}
