/** Finds a file's definitions without parsing it: declarations are read by shape, and bodies only skimmed for names. */
import * as Byte from "../bytes.js";
import { HASH_SEED, hashName, hashStep, Space } from "../keys.js";
import { Column, Kind } from "../rows.js";
import { OutlineBuilder } from "./builder.js";
import { Directives } from "./directives.js";
import { noteCall, noteField } from "./mentions.js";
import { Shape, Statement, Token, wordKind } from "./statement.js";

/** A namespace, class or enum. The file itself counts as a namespace. */
class Scope {
  hidden: boolean = false;

  constructor(
    readonly kind: Kind,
    readonly row: number,
    /** The hash of the class's name, or 0. */
    readonly owner: number,
    readonly outerFirst: number,
    readonly outer: Scope | null,
  ) {}
}

/** Past this many tokens a statement is data, and working out its shape at every brace would be quadratic. */
const MAX_STATEMENT_TOKENS = 4000;
const PUBLIC = hashName("public");
const CLASS = hashName("class");

export function outlineInto(rows: OutlineBuilder, bytes: Uint8Array): void {
  rows.clear();
  new Outliner(bytes, rows, new Statement(bytes), new Directives(bytes, rows)).run();
}

class Outliner {
  private scope: Scope = new Scope(Kind.Namespace, -1, 0, 0, null);
  private scopeDepth: number = 0;
  private parentheses: number = 0;
  /** A class without a name that the current statement defined: `typedef` may still name it. */
  private unnamed: number = -1;

  constructor(
    private readonly bytes: Uint8Array,
    private readonly rows: OutlineBuilder,
    private readonly statement: Statement,
    private readonly directives: Directives,
  ) {}

  run(): void {
    const bytes = this.bytes;
    const statement = this.statement;
    let at = Byte.skipByteOrderMark(bytes);
    while (at < bytes.length) {
      const byte = bytes[at] as number;
      const start = at;
      if (byte <= Byte.SPACE || byte === Byte.BACKSLASH) at++;
      else if (Byte.isDigit(byte)) statement.push(Token.literal, start, (at = Byte.skipNumber(bytes, at)), 0);
      else if (Byte.WORD[byte]) at = this.readWord(at);
      else if (byte === Byte.SLASH) at = Math.max(at + 1, Byte.skipComment(bytes, at));
      else if (byte === Byte.QUOTE || byte === Byte.APOSTROPHE)
        statement.push(Token.literal, start, (at = Byte.skipLiteral(bytes, at)), 0);
      else if (byte === Byte.HASH) at = this.directives.read(at, this.position(0));
      else at = this.readPunctuation(byte, at);
    }
  }

  private position(bodyDepth: number): number {
    return (this.scopeDepth + bodyDepth) * 1000 + this.parentheses;
  }

  private readWord(start: number): number {
    const bytes = this.bytes;
    const statement = this.statement;
    let at = start;
    let hash = HASH_SEED;
    for (; at < bytes.length && Byte.WORD[bytes[at] as number]; at++) hash = hashStep(hash, bytes[at] as number);
    const kind = wordKind(hash);
    if (this.parentheses === 0) {
      const scope = this.scope;
      if (scope.kind === Kind.Enum && statement.count === statement.first) {
        const row = this.rows.add(Kind.Enumerator, start, at, start, at, scope.row, this.directives.condition);
        this.rows.register(Space.global, hash, row);
      } else if (kind !== Token.qualifier && this.isWholeMacroCall(start)) statement.clear();
    }
    statement.push(kind, start, at, hash);
    return at;
  }

  /** `DECLARE(x)` on its own line needs no semicolon, and is no part of what follows. */
  private isWholeMacroCall(next: number): boolean {
    const statement = this.statement;
    const last = statement.count - 1;
    return (
      statement.kind(last) === Byte.CLOSE_PAREN &&
      statement.isShouted(statement.first) &&
      statement.partner(last, Byte.OPEN_PAREN, -1) === statement.first + 1 &&
      Byte.hasNewline(this.bytes, statement.start(last), next)
    );
  }

  private readPunctuation(byte: number, at: number): number {
    const bytes = this.bytes;
    const statement = this.statement;
    const scope = this.scope;
    if (byte === Byte.OPEN_BRACE) return this.openBrace(at);
    if (byte === Byte.OPEN_PAREN) return this.openParenthesis(at);
    if (byte === Byte.CLOSE_BRACE) this.closeScope(at + 1);
    else if (byte === Byte.SEMICOLON && this.parentheses === 0) this.endStatement(at + 1);
    else if (byte === Byte.COLON && bytes[at + 1] === Byte.COLON) statement.push(Token.scope, at, ++at + 1, 0);
    else if (byte === Byte.MINUS && bytes[at + 1] === Byte.GREATER) statement.push(Token.arrow, at, ++at + 1, 0);
    else if (byte === Byte.COMMA && scope.kind === Kind.Enum && this.parentheses === 0) statement.clear();
    else if (byte === Byte.COLON && scope.kind === Kind.Class && statement.kind(statement.count - 1) === Token.access) {
      scope.hidden = statement.hash(statement.count - 1) !== PUBLIC;
      statement.clear();
    } else {
      if (byte === Byte.CLOSE_PAREN && this.parentheses > 0) this.parentheses--;
      statement.push(byte, at, at + 1, 0);
    }
    return at + 1;
  }

  /** Parameters are half of a header's tokens, and a plain list of them says nothing about a declaration's shape. */
  private openParenthesis(at: number): number {
    const statement = this.statement;
    const followsMacro = statement.isShouted(statement.count - 1);
    statement.push(Byte.OPEN_PAREN, at, at + 1, 0);
    this.parentheses++;
    return followsMacro ? at + 1 : Byte.skipPlainParameters(this.bytes, at + 1);
  }

  private openBrace(at: number): number {
    const statement = this.statement;
    if (this.parentheses > 0 || statement.count - statement.first > MAX_STATEMENT_TOKENS)
      return this.skipInitializer(at);
    const shape = statement.shape();
    const last = statement.kind(statement.count - 1);
    const hasName = shape.functionName >= 0;
    if (shape.equals >= 0) return this.skipInitializer(at);
    if (shape.namespace >= 0 || last === Token.literal) this.openNamespace(shape, at);
    else if (
      shape.classKey > shape.functionName ||
      (shape.classKey >= 0 && last !== Byte.CLOSE_PAREN && statement.isShouted(shape.functionName))
    )
      this.openClass(shape, at);
    else if (!hasName || (shape.colon > shape.functionName && (last === Token.name || last === Byte.GREATER)))
      return this.skipInitializer(at);
    else {
      const row = this.addFunction(Kind.Function, shape, at);
      const end = this.skimBody(at);
      this.rows.set(row, Column.body, at);
      this.rows.set(row, Column.end, end);
      statement.clear();
      return end;
    }
    return at + 1;
  }

  private skipInitializer(at: number): number {
    const statement = this.statement;
    const lambda = statement.lambdaStart();
    const row = lambda < 0 ? -1 : this.add(Kind.Lambda, statement.first, statement.start(lambda), at);
    const end = this.skimBody(at);
    if (row >= 0) {
      this.rows.set(row, Column.body, at);
      this.rows.set(row, Column.end, end);
    }
    statement.push(Token.block, at, end, 0);
    return end;
  }

  private openNamespace(shape: Shape, at: number): void {
    const statement = this.statement;
    const name = statement.kind(statement.count - 1) === Token.name ? statement.count - 1 : -1;
    const row = shape.namespace < 0 ? this.scope.row : this.add(Kind.Namespace, name, at, at);
    statement.clear();
    this.enter(Kind.Namespace, row, 0);
  }

  private openClass(shape: Shape, at: number): void {
    const statement = this.statement;
    const headEnd = shape.colon > shape.classKey ? shape.colon : statement.count;
    let name = -1;
    for (let index = shape.classKey + 1; index < headEnd && statement.kind(index) !== Byte.LESS; index++) {
      if (statement.kind(index) === Byte.OPEN_PAREN)
        index = Math.max(index, statement.partner(index, Byte.CLOSE_PAREN, 1));
      else if (statement.kind(index) === Token.name && statement.kind(index + 1) !== Byte.OPEN_PAREN) name = index;
    }
    const kind = statement.kind(shape.classKey) === Token.enumKey ? Kind.Enum : Kind.Class;
    const row = this.add(kind, name, statement.start(statement.first), at);
    this.rows.set(row, Column.body, at);
    if (name >= 0) this.rows.register(Space.global, statement.hash(name), row);
    for (let index = headEnd; index < statement.count; index++)
      if (statement.kind(index) === Token.name) this.rows.register(Space.base, statement.hash(index), row);
    this.enter(kind, row, name < 0 ? 0 : statement.hash(name));
    this.scope.hidden = kind === Kind.Class && statement.hash(shape.classKey) === CLASS;
    statement.first = statement.count;
  }

  private enter(kind: Kind, row: number, owner: number): void {
    this.scope = new Scope(kind, row, owner, this.statement.first, this.scope);
    this.scopeDepth++;
  }

  private closeScope(end: number): void {
    const statement = this.statement;
    const scope = this.scope;
    const outer = scope.outer;
    this.parentheses = 0;
    statement.clear();
    if (!outer) return;
    this.scope = outer;
    this.scopeDepth--;
    if (scope.kind === Kind.Namespace) return;
    statement.first = scope.outerFirst;
    // Only the class's key and `typedef` still matter to the declarators that follow.
    const isTypedef = statement.shape().typedef >= 0;
    const start = statement.start(statement.first);
    statement.clear();
    statement.push(isTypedef ? Token.typedef : Token.block, start, end, 0);
    this.rows.set(scope.row, Column.end, end);
    this.unnamed = scope.owner === 0 ? scope.row : -1;
  }

  private endStatement(end: number): void {
    const statement = this.statement;
    const shape = statement.shape();
    const start = statement.start(statement.first);
    const names = shape.declarators;
    if (shape.using >= 0) {
      if (shape.equals === shape.using + 2) this.addNamed(Kind.Alias, shape.using + 1, start, end);
    } else if (shape.typedef >= 0) {
      for (let at = 0; at < names.length; at++) this.addTypedef(names.words[at] as number, start, end);
    } else if (shape.friend < 0 && shape.functionName >= 0) {
      if (!statement.isShouted(shape.functionName) || shape.functionName > statement.first)
        this.addFunction(Kind.Prototype, shape, end);
    } else if (shape.friend < 0) {
      for (let at = 0; at < names.length; at++) this.addNamed(Kind.Variable, names.words[at] as number, start, end);
    }
    this.unnamed = -1;
    statement.clear();
  }

  private addTypedef(name: number, start: number, end: number): void {
    const statement = this.statement;
    if (this.unnamed < 0 || statement.kind(name - 1) === Byte.STAR) return this.addNamed(Kind.Alias, name, start, end);
    this.rows.set(this.unnamed, Column.nameStart, statement.start(name));
    this.rows.set(this.unnamed, Column.nameEnd, statement.end(name));
    this.rows.register(Space.global, statement.hash(name), this.unnamed);
    this.unnamed = -1;
  }

  private addNamed(kind: Kind, name: number, start: number, end: number): void {
    const row = this.add(kind, name, start, end);
    const isField = kind === Kind.Variable && this.scope.kind === Kind.Class;
    if (!isField) this.rows.register(Space.global, this.statement.hash(name), row);
  }

  private addFunction(kind: Kind, shape: Shape, end: number): number {
    const statement = this.statement;
    const rows = this.rows;
    const name = shape.functionName;
    const row = this.add(kind, name, statement.start(statement.first), end);
    let hash = statement.hash(name);
    const isOperator = statement.kind(name) === Token.operator;
    if (isOperator || statement.kind(name - 1) === Byte.TILDE) {
      const from = statement.start(isOperator ? name : name - 1);
      const to = statement.end(isOperator ? Math.min(shape.parameters, statement.count) - 1 : name);
      rows.set(row, Column.nameStart, from);
      rows.set(row, Column.nameEnd, to);
      hash = hashWithoutBlanks(this.bytes, from, to);
    }
    const qualifier = statement.qualifierOf(name);
    if (qualifier >= 0) {
      rows.set(row, Column.qualifierStart, statement.start(qualifier));
      rows.set(row, Column.qualifierEnd, statement.end(qualifier));
      rows.register(statement.hash(qualifier), hash, row);
    }
    const isMember = qualifier >= 0 || this.scope.kind === Kind.Class;
    if (!isMember || kind === Kind.Function) rows.register(isMember ? Space.method : Space.global, hash, row);
    return row;
  }

  private add(kind: Kind, name: number, start: number, end: number): number {
    const statement = this.statement;
    const nameStart = name < 0 ? 0 : statement.start(name);
    const nameEnd = name < 0 ? 0 : statement.end(name);
    const row = this.rows.add(kind, nameStart, nameEnd, start, end, this.scope.row, this.directives.condition);
    if (this.scope.hidden) this.rows.set(row, Column.hidden, 1);
    return row;
  }

  /** Skips from an opening brace to past its partner, noting the functions called and the fields used. */
  private skimBody(open: number): number {
    const bytes = this.bytes;
    const rows = this.rows;
    const length = bytes.length;
    let depth = 1;
    for (let at = Byte.nextMark(bytes, open + 1); at < length; at = Byte.nextMark(bytes, at)) {
      const byte = bytes[at] as number;
      if (byte === Byte.OPEN_PAREN || byte === Byte.LESS) noteCall(bytes, at++, rows);
      else if (byte === Byte.DOT || byte === Byte.GREATER) at = noteField(bytes, at + 1, rows);
      else if (byte === Byte.OPEN_BRACE || byte === Byte.CLOSE_BRACE) {
        at++;
        depth += byte === Byte.OPEN_BRACE ? 1 : -1;
        if (depth === 0) return at;
      } else if (byte === Byte.SLASH) at = Math.max(at + 1, Byte.skipComment(bytes, at));
      else if (byte === Byte.HASH) at = this.directives.read(at, this.position(depth));
      else at = Byte.skipQuoted(bytes, at);
    }
    return length;
  }
}

function hashWithoutBlanks(bytes: Uint8Array, start: number, end: number): number {
  let hash = HASH_SEED;
  for (let at = start; at < end; at++)
    if ((bytes[at] as number) > Byte.SPACE) hash = hashStep(hash, bytes[at] as number);
  return hash;
}
