/** Turns a definition into tokens and syntax, with the macros that its file would see. */
import { best } from "../../base/core/collections.js";
import { LimitExceeded } from "../../base/core/limits.js";
import { memoize } from "../../base/core/memoize.js";
import type { Settings } from "../../base/core/settings.js";
import { query, sameItems } from "../../queries/query.js";
import type { Definition, IndexedFile } from "../index/definition.js";
import type { FunctionSyntax, Signature } from "../syntax/ast.js";
import { readAttributes, type Attribute } from "../syntax/attributes.js";
import { ConditionReader, Configuration } from "../syntax/conditions.js";
import { parseHeader } from "../syntax/declarations.js";
import { forkOf, writtenTokens } from "../syntax/forked-heads.js";
import { fallbackMacro, isModelledMacro, isTestHead, knownMacro } from "../syntax/known-macros.js";
import { asPrintf, isLoggingMacro } from "../syntax/logging-macros.js";
import { Expander, parseMacro, type FindMacro, type Macro } from "../syntax/macros.js";
import { dropExtensions } from "../syntax/normalize.js";
import { parseFunction } from "../syntax/parse-function.js";
import type { Language } from "../syntax/parser.js";
import { likelyCulprit } from "../syntax/second-try.js";
import { isShouted, tokenize, type Token } from "../syntax/tokens.js";
import { isHeader } from "./includes.js";
import { libraryMacro, objectCast, rowNamed } from "./library-names.js";
import type { Program } from "./program.js";

/** A project may redefine these for some compiler. What they mean here stays the same. */
const RESERVED = new Set(
  (
    "NULL TRUE FALSE true false bool nullptr errno new delete const inline static void int char long unsigned signed " +
    "for if else while return sizeof typeof restrict volatile private protected public override final noexcept " +
    "constexpr try catch throw __attribute__ offsetof va_arg static_assert main size_t ssize_t"
  ).split(" "),
);
const CPP_SIGNS = /\b(?:class\s+\w+\s*[:{]|namespace\s+\w*\s*\{|template\s*<|public:)|\w::\w/;
/** Macros whose expansion the grammar rejects, and which one function may treat as if they had no definition. */
const MAX_UNEXPANDED = 4;
const USUAL = new Configuration();
/** Projects spell their attributes out only for a tool that knows them. */
const ANNOTATED = new Configuration(new Map(), /^__clang_analyzer__|^__has_(cpp_|c_)?attribute/);

interface Head {
  signature: Signature;
  attributes: Attribute[];
}

interface Parse {
  syntax: FunctionSyntax | undefined;
  tokenCount: number;
}

export const languageOf = memoize((file: IndexedFile): Language =>
  file.path.endsWith(".c") || (/\.(h|inc)$/.test(file.path) && !CPP_SIGNS.test(file.source.text)) ? "c" : "cpp",
);

const conditionReaderOf = memoize(({ defines }: Settings) => new ConditionReader(defines));
const macroOf = memoize(({ span }: Definition) => parseMacro(span));

const macroCandidates = query(
  "macro",
  ({ index, includes }: Program, from: IndexedFile, name: string) => {
    const visible = index.macros(name).filter(({ file }) => file === from || isHeader(file.path));
    if (visible.length === 0) return visible;
    // A macro in an unrelated header would rewrite ordinary names, or another library's `CHECK`.
    const isDistinctive = isShouted(name) ? name !== "CHECK" : name.length > 12;
    const near = isDistinctive ? includes.nearest(visible, from) : includes.reached(visible, from);
    return near.filter((candidate) => candidate.name === name);
  },
  { isSame: sameItems },
);

const onlyLogs = query(
  "logging macro",
  ({ frontEnd }: Program, file: IndexedFile, macro: Macro) =>
    isLoggingMacro(macro, (inner) => frontEnd.macro(inner, file)),
  { isSame: Object.is },
);

export class FrontEnd {
  private static readonly parse = query(
    "syntax",
    ({ frontEnd }: Program, definition: Definition, configuration: Configuration): Parse =>
      frontEnd.parse(definition, configuration),
    { key: (_, { key }) => key, weight: ({ tokenCount }) => tokenCount },
  );

  private static readonly head = query("signature", ({ frontEnd }: Program, definition: Definition): Head => {
    const tokens = frontEnd.expandDeclaration(definition, definition.bodyStart);
    return {
      signature: parseHeader(dropExtensions(tokens), definition.name).signature,
      attributes: readAttributes(tokens),
    };
  });

  private readonly conditions: ConditionReader;

  constructor(private readonly program: Program) {
    this.conditions = conditionReaderOf(program.settings);
  }

  /** The candidates that the usual configuration compiles, or comes closest to compiling. */
  preferCompiled(candidates: Definition[], configuration = USUAL): Definition[] {
    return best(
      candidates,
      (candidate) => -this.conditions.around(candidate).filter((condition) => !configuration.holds(condition)).length,
    );
  }

  configurations(definition: Definition): { configurations: Configuration[]; isComplete: boolean } {
    const start = this.configurationOf(definition);
    if (!definition.text.includes("#")) return { configurations: [start], isComplete: true };
    const { span } = definition;
    const tokens = writtenTokens(definition);
    const usual = this.conditions.covering(span, tokens, start);
    const fork = forkOf(definition, tokens);
    const otherStart = fork && this.configurationOf(fork).assuming(this.conditions.testOf(fork.span), false);
    if (!otherStart) return usual;
    const others = this.conditions.covering(span, tokens, otherStart);
    return {
      configurations: [...usual.configurations, ...others.configurations],
      isComplete: usual.isComplete && others.isComplete,
    };
  }

  /** May throw `LimitExceeded`. Undefined if no body can be found. */
  syntax(definition: Definition, configuration = this.configurationOf(definition)): FunctionSyntax | undefined {
    return FrontEnd.parse(this.program, definition, configuration).syntax;
  }

  signature(definition: Definition): Signature {
    return FrontEnd.head(this.program, definition).signature;
  }

  attributes(definition: Definition): Attribute[] {
    return FrontEnd.head(this.program, definition).attributes;
  }

  /** The tokens of a declaration up to `end`, ready for the readers of types. */
  declarationTokens(definition: Definition, end = definition.span.end): Token[] {
    return dropExtensions(this.expandDeclaration(definition, end));
  }

  /** The repository's own definition of a macro, as code at offset `at` of `file` sees it. */
  macro(name: string, file: IndexedFile, at = Infinity, configuration = USUAL): Macro | undefined {
    if (this.program.index.macros(name).length === 0) return undefined;
    const compiled = this.preferCompiled(macroCandidates(this.program, file, name), configuration);
    // Of several in one file, the last one above the use is in force.
    const chosen =
      compiled.findLast((candidate) => candidate.file === file && candidate.span.start < at) ?? compiled[0];
    if (!chosen) return undefined;
    const isStandIn =
      !isShouted(name) &&
      chosen.file !== file &&
      this.conditions.around(chosen).some((condition) => !configuration.holds(condition));
    return isStandIn ? undefined : macroOf(chosen);
  }

  /** The configuration nearest to the usual one that compiles a definition. */
  configurationOf(definition: Definition): Configuration {
    return this.conditions.around(definition).reduce((sofar, condition) => sofar.assuming(condition) ?? sofar, USUAL);
  }

  private parse(definition: Definition, configuration: Configuration): Parse {
    const unexpanded = new Set<string>();
    for (;;) {
      const tokens = this.expand(definition, writtenTokens(definition), configuration, unexpanded);
      const syntax = parseFunction(tokens, definition.name, definition.file.source, languageOf(definition.file));
      const culprit =
        syntax?.damage && unexpanded.size < MAX_UNEXPANDED ? likelyCulprit(tokens, syntax.damage) : undefined;
      if (!culprit || unexpanded.has(culprit)) return { syntax, tokenCount: tokens.length };
      unexpanded.add(culprit);
    }
  }

  private expandDeclaration(definition: Definition, end: number): Token[] {
    const span = { file: definition.file.source, start: definition.span.start, end };
    try {
      return this.expand(definition, tokenize(span), ANNOTATED);
    } catch (error) {
      if (error instanceof LimitExceeded) return tokenize(span);
      throw error;
    }
  }

  private expand(
    definition: Definition,
    written: Token[],
    configuration: Configuration,
    unexpanded?: ReadonlySet<string>,
  ): Token[] {
    const active = this.conditions.compiled(definition.span, written, configuration);
    const { file } = definition;
    const { models } = this.program;
    const find: FindMacro = (token, pending) => {
      if (this.mayBeMacro(token.text)) return choose(token, pending);
      return pending.at(-1)?.text === "(" && languageOf(file) === "c"
        ? objectCast(this.program, token.text)
        : undefined;
    };
    const choose: FindMacro = ({ text: name, start: at }, pending) => {
      if (unexpanded?.has(name) || (name === definition.name && (isTestHead(name) || !isShouted(name))))
        return undefined;
      const modelled = libraryMacro(this.program, name);
      if (modelled) return modelled;
      const own = (): Macro | undefined => this.macro(name, file, at, configuration);
      if (pending.at(-1)?.text !== "(") return own();
      const argument = pending.at(-2);
      // A function with a model is not expanded: its name says more than what it is defined to.
      if (rowNamed(this.program, name) && !models.yields(name)) return undefined;
      const macro = knownMacro(name, argument, own) ?? own() ?? fallbackMacro(name);
      return macro?.isVariadic && onlyLogs(this.program, file, macro) ? asPrintf(macro, argument) : macro;
    };
    return new Expander(file.source, find).expand(active);
  }

  private mayBeMacro(name: string): boolean {
    const { index, models } = this.program;
    return (
      !RESERVED.has(name) &&
      (index.macros(name).length > 0 || isModelledMacro(name) || models.macro(name) !== undefined)
    );
  }
}
