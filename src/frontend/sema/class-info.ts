import { cached, groupBy } from "../../base/core/collections.js";
import { memoize } from "../../base/core/memoize.js";
import type { Definition } from "../index/definition.js";
import { tokenize } from "../syntax/tokens.js";

const declaresByMacro = memoize(({ span }: Definition): boolean => {
  let depth = 0;
  return tokenize(span).some(({ text }, at, tokens) => {
    depth += text === "{" ? 1 : text === "}" ? -1 : 0;
    const before = tokens[at - 1];
    return (
      depth === 1 && /^[A-Z_]{4,}$/.test(text) && (before?.kind === "directive" || /^[;{}:]$/.test(before?.text ?? ""))
    );
  });
});

/** A class or struct as it is outlined, which is the same in every revision. `Types` reads what macros may alter. */
export class ClassInfo {
  private knownFields: Definition[] | undefined;
  private readonly methodsByName = new Map<string, Definition[]>();
  private byName: Map<string, Definition[]> | undefined;

  constructor(readonly definition: Definition) {}

  get name(): string {
    return this.definition.name;
  }

  get isUnion(): boolean {
    return /^(typedef\s+)?union\b/.test(this.definition.text);
  }

  /** A macro among its members may declare more of them. */
  get usesMacros(): boolean {
    return declaresByMacro(this.definition);
  }

  get fields(): Definition[] {
    return (this.knownFields ??= this.members().filter(({ kind }) => kind === "variable"));
  }

  named(name: string): Definition[] {
    // In `struct { char v[4]; } bytes; int v;` the inner `v` is not meant.
    const isInner = (member: Definition): number => Number(member.parent !== this.definition);
    this.byName ??= groupBy(
      this.members().sort((a, b) => isInner(a) - isInner(b)),
      (member) => member.name,
    );
    return this.byName.get(name) ?? [];
  }

  /** Methods of this name, with or without a body. */
  methods(name: string): Definition[] {
    return cached(this.methodsByName, name, () =>
      this.named(name).filter(({ kind }) => kind === "function" || kind === "prototype"),
    );
  }

  /** The members of an unnamed struct or union count as the class's own. */
  private members(of = this.definition): Definition[] {
    return of.children.flatMap((member) =>
      member.kind === "class" && member.name === ""
        ? this.members(member)
        : member.kind === "condition"
          ? []
          : [member],
    );
  }
}
