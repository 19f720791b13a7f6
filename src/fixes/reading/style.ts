/** How a file is written, so that a fix can be written the same way. */
import { posix } from "node:path";
import { best, groupBy } from "../../base/core/collections.js";
import type { SourceFile } from "../../base/core/source.js";
import { tokenize } from "../../frontend/syntax/tokens.js";

export type ReadFile = (path: string) => Buffer | undefined;

const USUAL_COLUMNS = 80;
const WIDEST_GUESS = 120;
const TAB_COLUMNS = 8;
const PRESET_COLUMNS: Record<string, number> = { gnu: 79, microsoft: 120, webkit: 0 };
const CPP11_WORDS =
  "auto nullptr unique_ptr make_shared constexpr decltype override noexcept emplace_back emplace string_view".split(
    " ",
  );
const CPP11_FORMS =
  /std::(move|function|thread|mutex)\b|\benum class\b|= (delete|default);|^\s*for ?\([^;\n]+ : [^;\n]+\)|\[[&=]\] ?\(/gm;

export function indentAt(file: SourceFile, offset: number): string {
  return /^[ \t]*/.exec(file.lineText(file.lineAt(offset)))?.[0] ?? "";
}

function commonest(samples: string[]): string | undefined {
  return best([...groupBy(samples, (sample) => sample).values()], ({ length }) => length)[0]?.[0];
}

function widthOf(line: string): number {
  return line.replaceAll("\t", " ".repeat(TAB_COLUMNS)).length;
}

export class Style {
  /** One level of indentation. */
  readonly unit: string;
  /** Whether the file shows C++11. */
  readonly isModern: boolean;
  readonly null: string;
  /** Whether `else` follows a closing brace on its line. */
  readonly cuddlesElse: boolean;
  private readonly words: Set<string>;
  /** The indentation of an opening brace below its `if`. Undefined where the brace ends the `if`'s line. */
  private readonly braceIndent: string | undefined;
  private readonly bracesAlways: boolean;
  private limit: number | undefined;

  constructor(
    readonly file: SourceFile,
    isCpp: boolean,
    private readonly readFile: ReadFile,
  ) {
    this.words = new Set(tokenize({ file, start: 0, end: file.text.length }).map(({ text }) => text));
    this.isModern = isCpp && (CPP11_WORDS.some((word) => this.uses(word)) || this.count(CPP11_FORMS) > 0);
    this.null = this.uses("nullptr") || (this.isModern && !this.uses("NULL")) ? "nullptr" : "NULL";
    this.unit =
      commonest(this.samples(/^([ \t]*)(?!namespace|extern|class|switch)(?:\S.*)?\{\r?\n\1([ \t]+)\S/gm)) ?? "  ";
    const ownLines = this.samples(/^([ \t]*)(?:if|for|while) ?\(.*\)\r?\n\1([ \t]*)\{/gm);
    const sameLines = this.count(/^[ \t]*(?:if|for|while) ?\(.*\) ?\{\r?$/gm);
    this.braceIndent = ownLines.length > sameLines ? commonest(ownLines) : undefined;
    const bare = this.count(/^[ \t]*if ?\(.*(?:\)\s+[^{\s].*;)\r?$/gm);
    this.bracesAlways = bare * 10 < ownLines.length + sameLines;
    this.cuddlesElse = this.braceIndent === undefined && this.count(/\} *else\b/g) >= this.count(/\}\r?\n\s*else\b/g);
  }

  uses(word: string): boolean {
    return this.words.has(word);
  }

  /** What follows the head of a statement to open its block, the indentation inside, and what closes it. */
  braces(indent: string): { open: string; inner: string; close: string } {
    const outer = indent + (this.braceIndent ?? "");
    return {
      open: this.braceIndent === undefined ? " {" : `\n${outer}{`,
      inner: outer + this.unit,
      close: `\n${outer}}`,
    };
  }

  /** A statement with a body, such as `else` or the head of an `if`. */
  block(
    head: string,
    statements: string[],
    hasBraces = this.bracesAlways || statements.join("\n").includes(";\n"),
  ): string {
    const { open, inner, close } = hasBraces ? this.braces("") : { open: "", inner: this.unit, close: "" };
    return `${head}${open}\n${statements.join("\n").replace(/^/gm, inner)}${close}`;
  }

  when(condition: string, statements: string[]): string {
    return this.block(`${this.keyword("if")}(${condition})`, statements);
  }

  /** With the space that the file puts before its bracket. */
  keyword(word: "if" | "for"): string {
    return this.count(/\bif\(/g) > this.count(/\bif \(/g) ? word : `${word} `;
  }

  isSet(pointer: string): string {
    return this.comparesWithNull ? `${pointer} != ${this.null}` : pointer;
  }

  /** The type of a pointer, as the text before a name. */
  pointerTo(type: string): string {
    return this.count(/\w\* \w/g) > this.count(/\w \*\w/g) ? `${type}* ` : `${type} *`;
  }

  /** `snake_case` words as the file would spell a local's name. */
  nameOf(words: string): string {
    const isCamel = this.count(/\s[*&]?[a-z]{2,}[A-Z]\w* = /g) > this.count(/\s[*&]?[a-z]+_[a-z]\w* = /g);
    return isCamel ? words.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase()) : words;
  }

  /** Indents some statements, and breaks the lines that would pass the file's limit. */
  layOut(statements: string[], indent: string): string {
    // Some files indent by four, and write a tab for each eight columns.
    const mixes = this.unit === "    " && this.count(/^\t+ {4}\S/gm) > this.count(/^\t* {8}/gm);
    const retab = (line: string): string =>
      mixes ? line.replace(/^\s+/, (lead) => lead.replace(/ {8}/g, "\t")) : line;
    const lines = statements.flatMap((statement) => statement.split(/\r?\n/));
    return lines
      .map((line) => (line === "" || line.startsWith("#") ? line : this.wrap(retab(indent + line))))
      .join("\n");
  }

  /** Breaks after an `=`, or after a comma with the arguments aligned, or after a bracket: whichever fits first. */
  wrap(line: string): string {
    const limit = (this.limit ??= this.columnLimit());
    if (widthOf(line) <= limit) return line;
    const indent = /^\s*/.exec(line)?.[0] + (this.unit === "  " ? "    " : this.unit);
    const rest = (at: number): string => indent + line.slice(at).trimStart();
    // Only code is broken: literals and comments are blanked first.
    const code = line.replace(/"(\\.|[^"])*"|'(\\.|[^'])*'|\/[/*].*/g, (text) => "_".repeat(text.length));
    const breaks = (pattern: RegExp): number[] =>
      [...code.matchAll(pattern)]
        .map(({ index }) => index + 1)
        .filter((at) => widthOf(line.slice(0, at)) <= limit && rest(at).length < line.length);
    const fits = (text: string): boolean => widthOf(text) <= limit;
    const comma = breaks(/,/g).at(-1);
    const bracket = code
      .slice(0, comma)
      .replace(/\([^()]*\)/g, (text) => "_".repeat(text.length))
      .lastIndexOf("(");
    const aligned = " ".repeat(bracket + 1) + line.slice(comma).trimStart();
    const afterEquals = breaks(/(?<= )= /g).find((at) => fits(rest(at)));
    if (afterEquals === undefined && comma !== undefined && bracket >= 0 && !line.includes("\t") && fits(aligned))
      return `${line.slice(0, comma)}\n${aligned}`;
    const between = comma !== undefined && bracket < 0 && fits(rest(comma)) ? comma : undefined;
    const at = afterEquals ?? between ?? breaks(/\((?!\))/g).findLast((at) => fits(rest(at))) ?? comma;
    return at === undefined ? line : `${line.slice(0, at)}\n${this.wrap(rest(at))}`;
  }

  private get comparesWithNull(): boolean {
    return this.count(/[!=]= (?:NULL|nullptr)\b/g) > this.count(/\bif ?\(!?[\w.>-]+\)/g);
  }

  private columnLimit(): number {
    for (let folder = posix.dirname(this.file.path); ; folder = posix.dirname(folder)) {
      const text = this.readFile(posix.join(folder, ".clang-format"))?.toString();
      if (text !== undefined) {
        const preset = /^BasedOnStyle:\s*(\w+)/m.exec(text)?.[1]?.toLowerCase() ?? "";
        return Number(/^ColumnLimit:\s*(\d+)/m.exec(text)?.[1] ?? PRESET_COLUMNS[preset] ?? USUAL_COLUMNS) || Infinity;
      }
      if (folder === posix.dirname(folder)) break;
    }
    const widest = this.file.lines.reduce((most, line) => Math.max(most, widthOf(line)), USUAL_COLUMNS);
    return Math.min(widest, WIDEST_GUESS);
  }

  private count(pattern: RegExp): number {
    return this.file.text.match(pattern)?.length ?? 0;
  }

  private samples(pattern: RegExp): string[] {
    return [...this.file.text.matchAll(pattern)].map((match) => match[2] ?? "");
  }
}
