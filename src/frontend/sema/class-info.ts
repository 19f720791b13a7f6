import { cached, groupBy } from "../../base/core/collections.js";
import type { Definition } from "../index/definition.js";
import { codeOf } from "../syntax/code.js";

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
    return /([;{}]|(public|protected|private):|#(else|endif|ifn?def \w+) )[A-Z_]{4,}\b/.test(codeOf(this.definition));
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
