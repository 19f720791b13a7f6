/** Finds a file's definitions without parsing it: declarations are read by shape, and bodies only skimmed for names. */
import { hashName, Space } from "../keys.js";
import type { Outline } from "../outline.js";
import { Column, Kind } from "../rows.js";
import { NO_NAME, OutlineBuilder } from "./builder.js";
import { Directives } from "./directives.js";
import { Lexer, token, type Token, type TokenKind } from "./lexer.js";
import {
  classHeadBefore,
  closesAtMargin,
  holdsDefinitions,
  holdsLambda,
  nextHandler,
  oldStyleHead,
  type OldStyleHead,
} from "./lookahead.js";
import { noteCall, noteField } from "./mentions.js";
import { classNameOf, shapeOf, type Shape } from "./shape.js";
import { Statement } from "./statement.js";
import * as Byte from "../bytes.js";

/** A namespace, class or enum. The file itself counts as a namespace. */
interface Scope {
  kind: Kind;
  row: number;
  isNamed: boolean;
  /** Whether the members that come next are private or protected. */
  isHidden: boolean;
  /** What stands for a class in the statement that defines it, where declarators may follow. */
  standIn?: Token;
}

/** Past this many tokens a statement is data, and working out its shape at every brace would be quadratic. */
const MAX_STATEMENT_TOKENS = 4000;
/** Classes inside the methods of classes inside functions, and so on. The outliner recurses over them. */
const MAX_LOCAL_CLASSES = 32;
/** C may use these words as tags, as in `struct namespace *find(void)`. */
const MAY_BE_TAGS = new Set<TokenKind>(["classKey", "namespace", "template", "operator", "access", "using", "friend"]);

export class Outliner {
  private readonly rows = new OutlineBuilder();
  private readonly lexer: Lexer;
  private readonly statement: Statement;
  private readonly directives: Directives;
  private scope: Scope = { kind: Kind.namespace, row: -1, isNamed: false, isHidden: false };
  private readonly outerScopes: Scope[] = [];
  private parentheses = 0;
  /** The open braces of an initializer that is read for its lambdas. */
  private listBraces = 0;
  /** A class without a name that the current statement defined: `typedef` may still name it. */
  private unnamed = -1;
  private localClasses = 0;
  private oldStyle: OldStyleHead | undefined;

  constructor(
    private readonly bytes: Buffer,
    private readonly isC: boolean,
  ) {
    this.lexer = new Lexer(bytes, isC);
    this.statement = new Statement(this.lexer);
    this.directives = new Directives(bytes, this.rows);
  }

  run(): Outline {
    let next = this.lexer.tokenAt(Byte.skipByteOrderMark(this.bytes));
    while (next.kind !== "end") next = this.lexer.tokenAt(this.read(next));
    return this.rows.finish();
  }

  private get isNested(): boolean {
    return this.parentheses + this.listBraces > 0;
  }

  private readDirective(start: number, bodyDepth: number): number {
    const depth = this.outerScopes.length + this.listBraces + this.parentheses + bodyDepth;
    return this.directives.read(start, { depth, isInBody: bodyDepth > 0 });
  }

  /** Returns the offset at which to go on. */
  private read(next: Token): number {
    const { statement } = this;
    const { kind, start, end } = next;
    if (kind === "#") return this.readDirective(start, 0);
    if (kind === "{") return this.openBrace(next);
    if (kind === "(") return this.openParenthesis(next);
    if (kind === "}" && this.listBraces > 0) {
      this.listBraces--;
      statement.tokens.push(token("block", start, end));
    } else if (kind === "}") this.closeScope(end);
    else if (this.isNested) {
      if (kind === ")" && this.parentheses > 0) this.parentheses--;
      statement.tokens.push(next);
    } else if (kind === ";") this.readSemicolon(next);
    else if (kind === "," && this.scope.kind === Kind.enum) this.clear();
    else if (kind === ":" && this.scope.kind === Kind.class && this.isAccessLabel()) {
      this.scope.isHidden = statement.tokens.some(
        ({ kind }, at) => kind === "access" && statement.text(at) !== "public",
      );
      this.clear();
    } else if (next.hash !== 0) this.readWord(next);
    else statement.tokens.push(next);
    return end;
  }

  private clear(): void {
    this.statement.tokens.length = 0;
  }

  private readWord(word: Token): void {
    const { statement, scope } = this;
    const { last } = statement;
    if (scope.kind === Kind.enum && last < 0) {
      const row = this.rows.add(Kind.enumerator, word, word, scope.row, this.directives.condition);
      this.rows.register(Space.global, word.hash, row);
    } else if (statement.kind(last) === "classKey" && MAY_BE_TAGS.has(word.kind)) word.kind = "name";
    else if (
      statement.kind(last) === ")" &&
      word.kind !== "qualifier" &&
      word.kind !== "try" &&
      statement.isLoneMacro()
    ) {
      // `DECLARE(x)` on its own line needs no semicolon, and is no part of what follows.
      if (this.bytes.subarray(statement.at(last).end, word.start).includes(Byte.NEWLINE)) this.clear();
    }
    statement.tokens.push(word);
  }

  /** `public`, or one of Qt's `public slots` and `signals`. */
  private isAccessLabel(): boolean {
    const { statement } = this;
    const { last } = statement;
    if (statement.kind(last) !== "name") return statement.kind(last) === "access";
    return statement.kind(last - 1) === "access" || last === 0 || /^(Q_)?signals$/i.test(statement.text(last));
  }

  /** Parameters are half of a header's tokens, and a plain list of them says nothing about a declaration's shape. */
  private openParenthesis(open: Token): number {
    const { statement } = this;
    const followsMacro = statement.isShouted(statement.last);
    statement.tokens.push(open);
    this.parentheses++;
    return followsMacro ? open.end : Byte.skipPlainParameters(this.bytes, open.end);
  }

  private openBrace(brace: Token): number {
    const { statement, oldStyle } = this;
    this.oldStyle = undefined;
    if (oldStyle?.body === brace.start) statement.tokens.length = oldStyle.length;
    if (this.isNested || statement.last >= MAX_STATEMENT_TOKENS || statement.awaitsRequirements())
      return this.readInitializer(brace);
    const shape = shapeOf(statement);
    if (shape.equals >= 0) return this.readInitializer(brace);
    if (shape.wrappedName > shape.functionName) shape.functionName = shape.wrappedName;
    if (this.opensNamespace(shape, brace)) return this.openNamespace(shape, brace);
    if (this.opensClass(shape, brace)) return this.openClass(shape, brace);
    const last = statement.kind(statement.last);
    const isMemberInitializer = shape.colon > shape.functionName && (last === "name" || last === ">");
    if (shape.functionName >= 0 && !isMemberInitializer) return this.readFunction(shape, brace);
    const end = this.readInitializer(brace);
    // A block such as `ON_START { ... }` is no part of the definition after it.
    if (shape.functionName < 0 && !this.isNested && this.lexer.tokenAt(end).hash !== 0 && !statement.has("typedef"))
      this.clear();
    return end;
  }

  /** Also `extern "C"`, `export`, and a macro that stands for one of the three. */
  private opensNamespace({ namespace }: Shape, brace: Token): boolean {
    const { statement } = this;
    const { last } = statement;
    if (namespace >= 0) return true;
    if (statement.kind(last) === "literal") return !statement.has("requires");
    if (statement.kind(last) === "name" && statement.text(last) === "export") return !statement.has("classKey");
    const isMacro = statement.isLoneMacro() || (last === 1 && statement.isShouted(0) && statement.kind(1) === "name");
    return isMacro && this.scope.kind === Kind.namespace && holdsDefinitions(this.lexer, brace);
  }

  private opensClass({ classKey, functionName, colon }: Shape, brace: Token): boolean {
    const { statement, lexer } = this;
    if (classKey < 0) return false;
    if (classKey > functionName || (colon > classKey && statement.kind(0) !== "template")) return true;
    if (!statement.isShouted(functionName)) return false;
    // `struct point ALIGNED(8) {` could also start a function that returns a point.
    return statement.kind(statement.last) !== ")" || lexer.codeAt(lexer.afterGroup(brace)).kind === ";";
  }

  private readFunction(shape: Shape, brace: Token): number {
    const row = this.addFunction(Kind.function, shape, brace.start);
    const { openArms } = this.directives;
    let end = this.skimBody(brace);
    // Each arm of an `#if` in the body may have its own closing brace.
    for (let next; this.directives.openArms > openArms && (next = this.lexer.tokenAt(end)).kind === "#";)
      end = this.readDirective(next.start, 0);
    if (this.statement.has("try"))
      for (let handler; (handler = nextHandler(this.lexer, end));) end = this.skimBody(handler);
    this.setBody(row, brace, end);
    this.clear();
    return end;
  }

  private readInitializer(brace: Token): number {
    const { statement } = this;
    const lambda = statement.lambdaStart();
    const isInConstructor = (): boolean => statement.has(":") && !statement.has("=");
    if (
      lambda < 0 &&
      statement.last >= 0 &&
      !statement.has("control") &&
      holdsLambda(this.lexer, brace) &&
      !isInConstructor() &&
      !statement.isLoneMacro()
    ) {
      this.listBraces++;
      statement.tokens.push(brace);
      return brace.end;
    }
    const row = lambda < 0 ? -1 : this.add(Kind.lambda, 0, statement.at(lambda).start, brace.start);
    const end = this.skimBody(brace);
    if (row >= 0) this.setBody(row, brace, end);
    statement.tokens.push(token("block", brace.start, end));
    return end;
  }

  private setBody(row: number, brace: Token, end: number): void {
    this.rows.set(row, Column.body, brace.start);
    this.rows.set(row, Column.end, end);
  }

  private openNamespace(shape: Shape, brace: Token): number {
    const { statement } = this;
    const name = statement.kind(statement.last) === "name" ? statement.last : -1;
    // Any other block adds nothing to the names in it, so its row is the parent of none.
    const isNamespace = shape.namespace >= 0;
    const row = this.add(Kind.namespace, isNamespace ? name : -1, brace.start, brace.start);
    return this.enter(
      { kind: Kind.namespace, row: isNamespace ? row : this.scope.row, isNamed: false, isHidden: false },
      brace,
    );
  }

  private openClass(shape: Shape, brace: Token): number {
    const { statement, rows } = this;
    const name = classNameOf(statement, shape, (hash) => this.directives.macros.has(hash));
    const kind = statement.kind(shape.classKey) === "enumKey" ? Kind.enum : Kind.class;
    const { start } = statement.at(0);
    const row = this.add(kind, name, start, brace.start);
    rows.set(row, Column.body, brace.start);
    if (name >= 0) rows.register(Space.global, statement.at(name).hash, row);
    for (const base of shape.colon > shape.classKey ? statement.tokens.slice(shape.colon) : [])
      if (base.kind === "name") rows.register(Space.base, base.hash, row);
    const standIn = token(shape.typedef >= 0 ? "typedef" : "block", start, brace.end);
    const isHidden = statement.text(shape.classKey) === "class";
    return this.enter({ kind, row, isNamed: name >= 0, isHidden, standIn }, brace);
  }

  private enter(scope: Scope, brace: Token): number {
    this.outerScopes.push(this.scope);
    this.scope = scope;
    this.clear();
    return brace.end;
  }

  private closeScope(end: number): void {
    const { row, isNamed, standIn } = this.scope;
    this.parentheses = 0;
    this.clear();
    this.scope = this.outerScopes.pop() ?? this.scope;
    if (!standIn) return;
    this.statement.tokens.push(standIn);
    this.rows.set(row, Column.end, end);
    this.unnamed = isNamed ? -1 : row;
  }

  private readSemicolon(semicolon: Token): void {
    if (this.oldStyle && this.oldStyle.body > semicolon.start) return;
    this.oldStyle = this.scope.kind === Kind.namespace ? oldStyleHead(this.statement, semicolon) : undefined;
    if (!this.oldStyle) this.endStatement(semicolon.end);
  }

  private endStatement(end: number): void {
    const { statement } = this;
    const shape = shapeOf(statement);
    const { start } = statement.at(0);
    if (shape.using >= 0) {
      if (shape.equals === shape.using + 2) this.addNamed(Kind.alias, shape.using + 1, start, end);
    } else if (shape.typedef >= 0) {
      for (const name of shape.declarators) this.addTypedef(name, start, end);
    } else if (shape.friend < 0 && shape.functionName >= 0) {
      if (!statement.isShouted(shape.functionName) || shape.functionName > 0)
        this.addFunction(Kind.prototype, shape, end);
    } else if (shape.friend < 0) {
      for (const name of shape.declarators) this.addNamed(Kind.variable, name, start, end);
    }
    this.unnamed = -1;
    this.clear();
  }

  private addTypedef(name: number, start: number, end: number): void {
    const { statement } = this;
    if (this.unnamed < 0 || statement.kind(name - 1) === "*") return this.addNamed(Kind.alias, name, start, end);
    this.rows.rename(this.unnamed, statement.at(name));
    this.rows.register(Space.global, statement.at(name).hash, this.unnamed);
    this.unnamed = -1;
  }

  private addNamed(kind: Kind, name: number, start: number, end: number): void {
    const row = this.add(kind, name, start, end);
    const isField = kind === Kind.variable && this.scope.kind === Kind.class;
    if (!isField) this.rows.register(Space.global, this.statement.at(name).hash, row);
  }

  private addFunction(kind: Kind, { functionName: name, parameters }: Shape, end: number): number {
    const { statement, rows } = this;
    const row = this.add(kind, name, statement.at(0).start, end);
    let { hash } = statement.at(name);
    const isOperator = statement.kind(name) === "operator";
    if (isOperator || statement.kind(name - 1) === "~") {
      const whole = {
        start: statement.at(isOperator ? name : name - 1).start,
        end: statement.at(isOperator ? Math.min(parameters - 1, statement.last) : name).end,
      };
      rows.rename(row, whole);
      hash = hashName(this.lexer.textOf(whole).replace(/\s+/g, ""));
    }
    const qualifier = statement.at(statement.qualifierOf(name));
    const isQualified = qualifier.kind === "name";
    if (isQualified) {
      rows.set(row, Column.qualifierStart, qualifier.start);
      rows.set(row, Column.qualifierEnd, qualifier.end);
      rows.register(qualifier.hash, hash, row);
    }
    const isMember = isQualified || this.scope.kind === Kind.class;
    if (!isMember || kind === Kind.function) rows.register(isMember ? Space.method : Space.global, hash, row);
    return row;
  }

  private add(kind: Kind, name: number, start: number, end: number): number {
    const nameRange = name < 0 ? NO_NAME : this.statement.at(name);
    const row = this.rows.add(kind, nameRange, { start, end }, this.scope.row, this.directives.condition);
    if (this.scope.isHidden) this.rows.set(row, Column.hidden, 1);
    return row;
  }

  /** Outlines a class inside a body, for its methods. Its names stay out of the index, as no other code can use them. */
  private readLocalClass(head: Token[], open: number): number {
    const { statement, rows, parentheses, listBraces, unnamed } = this;
    const outer = statement.tokens.splice(0, Infinity, ...head);
    const scopes = this.outerScopes.length;
    this.parentheses = this.listBraces = 0;
    rows.isLocal = ++this.localClasses > 0;
    let at = this.openClass(shapeOf(statement), this.lexer.tokenAt(open));
    for (let next; this.outerScopes.length > scopes && (next = this.lexer.tokenAt(at)).kind !== "end";)
      at = this.read(next);
    rows.isLocal = --this.localClasses > 0;
    this.clear();
    for (const kept of outer) statement.tokens.push(kept);
    [this.parentheses, this.listBraces, this.unnamed] = [parentheses, listBraces, unnamed];
    return at;
  }

  /** Skips from an opening brace to past its partner, noting the functions called and the fields used. */
  private skimBody(brace: Token): number {
    const { bytes, rows } = this;
    const { openArms } = this.directives;
    let at = brace.end;
    for (let depth = 1; depth > 0 && (at = Byte.nextMark(bytes, at)) < bytes.length;) {
      const byte = bytes[at];
      if (byte === Byte.OPEN_PAREN || byte === Byte.LESS) noteCall(bytes, at++, rows);
      else if (byte === Byte.DOT || byte === Byte.GREATER) at = noteField(bytes, at, rows);
      else if (byte === Byte.OPEN_BRACE) {
        const head = this.isC || this.localClasses >= MAX_LOCAL_CLASSES ? undefined : classHeadBefore(this.lexer, at);
        if (head) at = this.readLocalClass(head, at);
        else [at, depth] = [at + 1, depth + 1];
      } else if (byte === Byte.CLOSE_BRACE) {
        // Arms that exclude each other for a reason that is not written there may each have opened a brace.
        const isLast =
          this.directives.isUnbalanced && this.directives.openArms <= openArms && closesAtMargin(bytes, at);
        at++;
        depth = isLast ? 0 : depth - 1;
      } else if (byte === Byte.SLASH) at = Math.max(at + 1, Byte.skipComment(bytes, at));
      else if (byte === Byte.HASH) at = this.readDirective(at, depth);
      else at = Byte.skipQuoted(bytes, at);
    }
    this.directives.endBody();
    return Math.min(at, bytes.length);
  }
}
