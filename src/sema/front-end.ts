/** Turns a definition into tokens and syntax, with the macros that its file would see. */
import { best, cached, lastOf, remembered } from "../core/collections.js";
import { LimitExceeded } from "../core/limits.js";
import type { Settings } from "../core/settings.js";
import type { CodeIndex } from "../index/code-index.js";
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
import { isHeader, type Includes } from "./includes.js";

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

const parsedMacros = new WeakMap<Definition, Macro>();
const languages = new WeakMap<IndexedFile, Language>();
/** Keyed by the expanded text, so base, head and a fixed head share a parse exactly when it would be the same. */
const parses = new WeakMap<Definition, Map<string, FunctionSyntax | undefined>>();

export function languageOf(file: IndexedFile): Language {
  return cached(languages, file, () =>
    file.path.endsWith(".c") || (/\.(h|inc)$/.test(file.path) && !CPP_SIGNS.test(file.source.text)) ? "c" : "cpp",
  );
}

export class FrontEnd {
  /** The tokens that were parsed since the last `forgetSyntax`: a measure of what it would free. */
  parsedTokens = 0;
  private readonly conditions: ConditionReader;
  private readonly macros = new Map<IndexedFile, Map<string, Definition[]>>();
  private readonly mayBeMacro = remembered(
    (name) => !RESERVED.has(name) && (this.index.macros(name).length > 0 || isModelledMacro(name)),
  );
  private readonly logging = new Map<Macro, boolean>();
  private readonly heads = new Map<Definition, Head>();
  /** The definitions that were parsed since the last `forgetSyntax`. */
  private readonly parsed = new Set<Definition>();
  private readonly usualSyntax = new Map<Definition, FunctionSyntax | undefined>();

  constructor(
    private readonly index: CodeIndex,
    private readonly includes: Includes,
    settings: Settings,
    /** A function with a model is not expanded: its name says more than what it is defined to. */
    private readonly hasModel: (name: string) => boolean,
  ) {
    this.conditions = new ConditionReader(settings.defines);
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
  syntax(definition: Definition, configuration?: Configuration): FunctionSyntax | undefined {
    if (!configuration)
      return cached(this.usualSyntax, definition, () => this.syntax(definition, this.configurationOf(definition)));
    const known = cached(parses, definition, () => new Map<string, FunctionSyntax | undefined>());
    const unexpanded = new Set<string>();
    for (;;) {
      const tokens = this.expand(definition, writtenTokens(definition), configuration, unexpanded);
      const syntax = cached(known, tokens.map(({ text }) => text).join(" "), () => {
        this.parsed.add(definition);
        this.parsedTokens += tokens.length;
        return parseFunction(tokens, definition.name, definition.file.source, languageOf(definition.file));
      });
      const culprit =
        syntax?.damage && unexpanded.size < MAX_UNEXPANDED ? likelyCulprit(tokens, syntax.damage) : undefined;
      if (!culprit || unexpanded.has(culprit)) return syntax;
      unexpanded.add(culprit);
    }
  }

  /** Lets go of the syntax trees, which are parsed again if they are needed again. */
  forgetSyntax(): void {
    for (const definition of this.parsed) parses.delete(definition);
    this.parsed.clear();
    this.usualSyntax.clear();
    this.parsedTokens = 0;
  }

  signature(definition: Definition): Signature {
    return this.headOf(definition).signature;
  }

  attributes(definition: Definition): Attribute[] {
    return this.headOf(definition).attributes;
  }

  /** The tokens of a declaration up to `end`, ready for the readers of types. */
  declarationTokens(definition: Definition, end = definition.span.end): Token[] {
    return dropExtensions(this.expandDeclaration(definition, end));
  }

  /** The repository's own definition of a macro, as code at offset `at` of `file` sees it. */
  macro(name: string, file: IndexedFile, at = Infinity, configuration = USUAL): Macro | undefined {
    if (this.index.macros(name).length === 0) return undefined;
    const candidates = cached(
      cached(this.macros, file, () => new Map<string, Definition[]>()),
      name,
      () => this.macroCandidates(name, file),
    );
    const compiled = this.preferCompiled(candidates, configuration);
    // Of several in one file, the last one above the use is in force.
    const chosen =
      compiled.findLast((candidate) => candidate.file === file && candidate.span.start < at) ?? compiled[0];
    if (!chosen) return undefined;
    const isStandIn =
      !isShouted(name) &&
      chosen.file !== file &&
      this.conditions.around(chosen).some((condition) => !configuration.holds(condition));
    return isStandIn ? undefined : cached(parsedMacros, chosen, () => parseMacro(chosen.span));
  }

  private headOf(definition: Definition): Head {
    return cached(this.heads, definition, () => {
      const tokens = this.expandDeclaration(definition, definition.bodyStart);
      return {
        signature: parseHeader(dropExtensions(tokens), definition.name).signature,
        attributes: readAttributes(tokens),
      };
    });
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

  private configurationOf(definition: Definition): Configuration {
    return this.conditions.around(definition).reduce((sofar, condition) => sofar.assuming(condition) ?? sofar, USUAL);
  }

  private expand(
    definition: Definition,
    written: Token[],
    configuration: Configuration,
    unexpanded?: ReadonlySet<string>,
  ): Token[] {
    const active = this.conditions.compiled(definition.span, written, configuration);
    const { file } = definition;
    const find: FindMacro = (token, pending) => (this.mayBeMacro(token.text) ? choose(token, pending) : undefined);
    const choose: FindMacro = ({ text: name, start: at }, pending) => {
      if (unexpanded?.has(name) || (name === definition.name && (isTestHead(name) || !isShouted(name))))
        return undefined;
      const own = (): Macro | undefined => this.macro(name, file, at, configuration);
      if (lastOf(pending)?.text !== "(") return own();
      const argument = pending.at(-2);
      if (this.hasModel(name)) return undefined;
      const macro = knownMacro(name, argument, own) ?? own() ?? fallbackMacro(name);
      const isLogging =
        macro && cached(this.logging, macro, () => isLoggingMacro(macro, (inner) => this.macro(inner, file)));
      return isLogging ? asPrintf(macro, argument) : macro;
    };
    return new Expander(file.source, find).expand(active);
  }

  private macroCandidates(name: string, from: IndexedFile): Definition[] {
    const visible = this.index.macros(name).filter(({ file }) => file === from || isHeader(file.path));
    if (visible.length === 0) return visible;
    // A macro in an unrelated header would rewrite ordinary names, or another library's `CHECK`.
    const isDistinctive = isShouted(name) ? name !== "CHECK" : name.length > 12;
    const near = isDistinctive ? this.includes.nearest(visible, from) : this.includes.reached(visible, from);
    return near.filter((candidate) => candidate.name === name);
  }
}
