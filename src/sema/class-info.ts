import { cached, flatMap, groupBy } from "../core/collections.js";
import type { Definition } from "../index/definition.js";
import type { TypeName } from "../syntax/ast.js";
import { parseType, parseVariable, templateParameterName, type Declared } from "../syntax/declarations.js";
import { closingIndex, splitAtCommas } from "../syntax/tokens.js";
import type { FrontEnd } from "./front-end.js";

interface Head {
  bases: TypeName[];
  templateParameters: string[];
}

/** A class or struct as it is declared, without what it inherits. */
export class ClassInfo {
  private parsedHead: Head | undefined;
  private knownFields: Definition[] | undefined;
  private byName: Map<string, Definition[]> | undefined;
  private readonly declarations = new Map<Definition, Declared>();

  constructor(
    readonly definition: Definition,
    private readonly frontEnd: FrontEnd,
  ) {}

  get name(): string {
    return this.definition.name;
  }

  get isUnion(): boolean {
    return /^(typedef\s+)?union\b/.test(this.definition.text);
  }

  /** A macro among its members may declare more of them. */
  get usesMacros(): boolean {
    return /^\s*[A-Z_]{4,}\b/m.test(this.definition.text);
  }

  get head(): Head {
    return (this.parsedHead ??= this.readHead());
  }

  get fields(): Definition[] {
    return (this.knownFields ??= this.members().filter(({ kind }) => kind === "variable"));
  }

  named(name: string): Definition[] {
    this.byName ??= groupBy(this.members(), (member) => member.name);
    return this.byName.get(name) ?? [];
  }

  /** Methods of this name, with or without a body. */
  methods(name: string): Definition[] {
    return this.named(name).filter(({ kind }) => kind === "function" || kind === "prototype");
  }

  declarationOf(field: Definition): Declared {
    return cached(this.declarations, field, () => parseVariable(this.frontEnd.declarationTokens(field), field.name));
  }

  /** The members of an unnamed struct or union count as the class's own. */
  private members(of = this.definition): Definition[] {
    return flatMap(of.children, (member) =>
      member.kind === "class" && member.name === ""
        ? this.members(member)
        : member.kind === "condition"
          ? []
          : [member],
    );
  }

  private readHead(): Head {
    const tokens = this.frontEnd.declarationTokens(this.definition, this.definition.bodyStart);
    const template = tokens.findIndex(({ text }) => text === "template");
    const close = template < 0 ? -1 : closingIndex(tokens, template + 1);
    const colon = tokens.findIndex(({ text }, at) => at > close && text === ":");
    return {
      bases: colon < 0 ? [] : splitAtCommas(tokens.slice(colon + 1), true).map(parseType),
      templateParameters:
        close < 0 ? [] : splitAtCommas(tokens.slice(template + 2, close), true).map(templateParameterName),
    };
  }
}
