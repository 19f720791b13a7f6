import { cached } from "../../base/core/collections.js";
import { SourceFile, type Span } from "../../base/core/source.js";
import { Column, Kind, ROW_WIDTH } from "./rows.js";

export type DefinitionKind = keyof typeof Kind;

const KINDS = Object.values(Kind).filter((name) => typeof name === "string");

/** Reads the parts of one file. */
export interface FileParts {
  bytes(): Buffer | undefined;
  rows(): Int32Array;
  includes(): string[];
}

/** A file of the index. Its text and its outline are each read when first needed. */
export class IndexedFile {
  private loadedSource: SourceFile | undefined;
  private loadedRows: Int32Array | undefined;
  private readonly made = new Map<number, Definition>();
  private readonly byKinds = new Map<string, Definition[]>();

  constructor(
    readonly path: string,
    private readonly parts: FileParts,
  ) {}

  /** As `Outline.includes` has them. */
  includes(): string[] {
    return this.parts.includes();
  }

  get source(): SourceFile {
    return (this.loadedSource ??= new SourceFile(this.path, this.parts.bytes() ?? Buffer.alloc(0)));
  }

  cell(row: number, column: number): number {
    return this.rows[row * ROW_WIDTH + column] ?? -1;
  }

  definition(row: number): Definition {
    let definition = this.made.get(row);
    if (!definition) this.made.set(row, (definition = new Definition(this, row)));
    return definition;
  }

  /** In source order. */
  definitions(...kinds: DefinitionKind[]): Definition[] {
    return cached(this.byKinds, kinds.join(), () => {
      const wanted = kinds.reduce((bits, kind) => bits | (1 << KINDS.indexOf(kind)), 0);
      const { rows } = this;
      const found: Definition[] = [];
      for (let at: number = Column.kind; at < rows.length; at += ROW_WIDTH)
        if ((wanted >> (rows[at] as number)) & 1) found.push(this.definition(Math.floor(at / ROW_WIDTH)));
      return found;
    });
  }

  /** Functions with a body, and lambdas outside any function. */
  functions(): Definition[] {
    return this.definitions("function", "lambda");
  }

  /** A definition's members follow it, and end where it ends. */
  childrenOf(parent: number): Definition[] {
    const { rows } = this;
    const end = this.cell(parent, Column.end);
    const children: Definition[] = [];
    for (
      let at = (parent + 1) * ROW_WIDTH;
      at < rows.length && (rows[at + Column.start] as number) < end;
      at += ROW_WIDTH
    )
      if (rows[at + Column.parent] === parent) children.push(this.definition(at / ROW_WIDTH));
    return children;
  }

  private get rows(): Int32Array {
    return (this.loadedRows ??= this.parts.rows());
  }
}

/** Something that the outliner found. One object stands for it wherever its file is unchanged. */
export class Definition {
  readonly kind: DefinitionKind;

  private knownName: string | undefined;
  private knownOwner: string | undefined;
  private knownSpan: Span | undefined;
  private knownText: string | undefined;
  private knownChildren: Definition[] | undefined;

  constructor(
    readonly file: IndexedFile,
    readonly row: number,
  ) {
    this.kind = KINDS[file.cell(row, Column.kind)] as DefinitionKind;
  }

  get name(): string {
    return (this.knownName ??= this.slice(Column.nameStart, Column.nameEnd).replace(/\s+|\/\*[^]*?\*\//g, ""));
  }

  get nameSpan(): Span {
    return { file: this.file.source, start: this.cell(Column.nameStart), end: this.cell(Column.nameEnd) };
  }

  get span(): Span {
    return (this.knownSpan ??= { file: this.file.source, start: this.cell(Column.start), end: this.cell(Column.end) });
  }

  get text(): string {
    return (this.knownText ??= this.slice(Column.start, Column.end));
  }

  /** The offset of the opening brace, or the end if there is none. */
  get bodyStart(): number {
    return this.cell(Column.body) < 0 ? this.cell(Column.end) : this.cell(Column.body);
  }

  get parent(): Definition | undefined {
    return this.linked(Column.parent);
  }

  /** The `#if` arm around it. */
  get condition(): Definition | undefined {
    return this.linked(Column.condition);
  }

  /** Private or protected. */
  get isHidden(): boolean {
    return this.cell(Column.hidden) === 1;
  }

  /** The `A` of a function defined as `A::f`: a class, or more rarely a namespace. */
  get qualifier(): string {
    return this.slice(Column.qualifierStart, Column.qualifierEnd);
  }

  /** The name of the class that it belongs to, or "". */
  get owner(): string {
    return (this.knownOwner ??= this.qualifier || (this.parent?.kind === "class" ? this.parent.name : ""));
  }

  get qualifiedName(): string {
    return this.owner ? `${this.owner}::${this.name}` : this.name;
  }

  get children(): Definition[] {
    return (this.knownChildren ??= this.file.childrenOf(this.row));
  }

  private cell(column: number): number {
    return this.file.cell(this.row, column);
  }

  private slice(from: number, to: number): string {
    const start = this.cell(from);
    const end = this.cell(to);
    return start === end ? "" : this.file.source.text.slice(start, end);
  }

  private linked(column: number): Definition | undefined {
    const row = this.cell(column);
    return row < 0 ? undefined : this.file.definition(row);
  }
}
