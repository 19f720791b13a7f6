/** `#if` conditions as formulas over unknown switches, and configurations that set those switches consistently. */
import { groupBy } from "../../base/core/collections.js";
import { MAX_CONFIGURATIONS, MAX_NESTING } from "../../base/core/limits.js";
import { memoize } from "../../base/core/memoize.js";
import type { Settings } from "../../base/core/settings.js";
import type { SourceFile, Span } from "../../base/core/source.js";
import type { Definition } from "../index/definition.js";
import { closingIndex, numberValue, tokenize, type Token } from "./tokens.js";

export type Condition =
  | { kind: "constant"; value: boolean }
  | { kind: "switch"; name: string }
  | { kind: "not"; operand: Condition }
  | { kind: "and" | "or"; operands: Condition[] };

type Switches = ReadonlyMap<string, boolean>;

const ALWAYS: Condition = { kind: "constant", value: true };

/** Features are taken to be on, so that their code is read. Debug and profiling builds and rarer platforms are taken to be off. */
const OFF_BY_DEFAULT =
  /DEBUG|DBG|PROFIL|LEAKCHECK|VALGRIND|MSVC|_TRACE|WIN(32|64|DOWS|_|CE)|_MSC_|MINGW|CYGWIN|APPLE|BSD|__sun|AIX|VMS|AMIGA|MSDOS|OS400|ANDROID|EMSCRIPTEN|DISABLE|(^|_)NO_|WITHOUT|_LITE$|MINIMAL|DOXYGEN|SANITIZE|ANALY[SZ]|COVERITY|CHECKER|FUZZ|CUDA_ARCH|UNITTEST|^__has_(?!.*cleanup)|!=0$/i;

/** The macros that a file defines as 0 and as nothing else, as in `#ifndef TRACING`, `#define TRACING 0`. */
const zeroesIn = memoize(({ text }: SourceFile) => {
  const values = groupBy(text.matchAll(/#[ \t]*define[ \t]+(\w+)[ \t]+\(?(\w*)/g), ([, name]) => name);
  return new Set([...values].flatMap(([name, all]) => (all.every(([, , value]) => value === "0") ? [name] : [])));
});

export class Configuration {
  /** `alsoOn` picks switches that would otherwise be off by default. */
  constructor(
    readonly switches: Switches = new Map(),
    private readonly alsoOn?: RegExp,
  ) {}

  /** Equal for configurations that were set up alike. */
  get key(): string {
    return `${[...this.switches].join(" ")} ${this.alsoOn?.source ?? ""}`;
  }

  holds(condition: Condition): boolean {
    switch (condition.kind) {
      case "constant":
        return condition.value;
      case "switch":
        return (
          this.switches.get(condition.name) ??
          (condition.name === "NDEBUG" ||
            !OFF_BY_DEFAULT.test(condition.name) ||
            this.alsoOn?.test(condition.name) === true)
        );
      case "not":
        return !this.holds(condition.operand);
      case "and":
        return condition.operands.every((operand) => this.holds(operand));
      case "or":
        return condition.operands.some((operand) => this.holds(operand));
    }
  }

  /** Whether it compiles the same code as the default one. */
  get isUsual(): boolean {
    return [...this.switches].every(([name, isOn]) => new Configuration().holds({ kind: "switch", name }) === isOn);
  }

  /** This configuration with more switches set so that `condition` is `wanted`, if that can be done. */
  assuming(condition: Condition, wanted = true): Configuration | undefined {
    if (condition.kind === "constant") return condition.value === wanted ? this : undefined;
    if (condition.kind === "not") return this.assuming(condition.operand, !wanted);
    if (condition.kind === "switch") {
      if (this.switches.get(condition.name) === !wanted) return undefined;
      return new Configuration(new Map(this.switches).set(condition.name, wanted), this.alsoOn);
    }
    if ((condition.kind === "and") === wanted)
      return condition.operands.reduce<Configuration | undefined>(
        (sofar, operand) => sofar?.assuming(operand, wanted),
        this,
      );
    const easiestFirst = condition.operands.toSorted(
      (a, b) => Number(this.holds(b) === wanted) - Number(this.holds(a) === wanted),
    );
    for (const operand of easiestFirst) {
      const result = this.assuming(operand, wanted);
      if (result) return result;
    }
    return undefined;
  }
}

export function directiveName(directive: string): string {
  return /^#\s*(\w*)/.exec(directive)?.[1] ?? "";
}

/** Reads conditions, knowing the macros that the repository's settings define. */
export class ConditionReader {
  private readonly armTest = memoize((arm: Definition) => this.testOf(arm.span));
  private readonly testsFrom = memoize((innermost: Definition) => {
    const conditions: Condition[] = [];
    for (let arm: Definition | undefined = innermost; arm; arm = arm.condition) {
      if (!isGuard(arm)) conditions.push(this.armTest(arm));
      for (let earlier = arm.parent; earlier; earlier = earlier.parent)
        conditions.push({ kind: "not", operand: this.armTest(earlier) });
    }
    return conditions;
  });

  constructor(private readonly defines: Settings["defines"]) {}

  /** The test of one `#if`, `#ifdef`, `#ifndef`, `#elif` or `#else` line. */
  testOf(directive: Span): Condition {
    const [, word, ...tokens] = tokenize(directive, false);
    const name = tokens[0]?.text ?? "";
    if (word?.text === "else") return ALWAYS;
    if (word?.text.endsWith("ndef")) return { kind: "not", operand: this.defined(name) };
    return word?.text.endsWith("def") ? this.defined(name) : this.parse(tokens.slice(0, MAX_NESTING), directive.file);
  }

  /** The tests that must hold for a definition to be compiled. Include guards are left out. */
  around({ condition: innermost }: Definition): readonly Condition[] {
    return innermost ? this.testsFrom(innermost) : [];
  }

  /** The tokens that a configuration compiles. */
  compiled(span: Span, tokens: Token[], configuration: Configuration): Token[] {
    if (!tokens.some(({ kind }) => kind === "directive")) return tokens;
    const active: Token[] = [];
    let last = ALWAYS;
    let holds = true;
    this.walk(span, tokens, (token, condition) => {
      if (condition !== last) holds = configuration.holds((last = condition));
      if (holds) active.push(token);
    });
    return active;
  }

  /** Calls `visit` for each token, with the condition under which it is compiled. */
  private walk(span: Span, tokens: Token[], visit: (token: Token, condition: Condition) => void): void {
    const open: { outer: Condition; earlier: Condition[] }[] = [];
    let current = ALWAYS;
    for (const token of tokens) {
      if (token.kind !== "directive") {
        visit(token, current);
        continue;
      }
      const word = directiveName(token.text);
      if (word.startsWith("if")) open.push({ outer: current, earlier: [] });
      else if (word === "endif") current = open.pop()?.outer ?? current;
      if (!word.startsWith("if") && !word.startsWith("el")) continue;
      const group = open.at(-1);
      if (!group) {
        // The `#if` lies before the span, which therefore started in an earlier arm.
        open.push({ outer: current, earlier: [{ kind: "constant", value: false }] });
        current = { kind: "constant", value: false };
        continue;
      }
      const test = this.testOf({ file: span.file, start: token.start, end: token.end });
      const outer = group.outer.kind === "and" ? group.outer.operands : [group.outer];
      current = { kind: "and", operands: [...outer, ...group.earlier, test] };
      group.earlier.push({ kind: "not", operand: test });
    }
  }

  /** Configurations that between them compile every line, the usual one first. */
  covering(
    span: Span,
    tokens: Token[],
    start: Configuration,
  ): { configurations: Configuration[]; isComplete: boolean } {
    // How many braces each arm leaves open.
    const arms = new Map<Condition, number>();
    this.walk(span, tokens, ({ text }, arm) =>
      arms.set(arm, (arms.get(arm) ?? 0) + Number(text === "{") - Number(text === "}")),
    );
    const configurations = [withPairedBraces(start, arms)];
    let uncovered = [...arms.keys()].filter((arm) => !configurations[0]?.holds(arm) && start.assuming(arm));
    while (uncovered.length > 0 && configurations.length < MAX_CONFIGURATIONS) {
      const greedy = uncovered.reduce((sofar, arm) => sofar.assuming(arm) ?? sofar, start);
      const next =
        openBraces(greedy, arms) === 0
          ? greedy
          : withPairedBraces(start.assuming(uncovered[0] as Condition) ?? start, arms);
      configurations.push(next);
      uncovered = uncovered.filter((arm) => !next.holds(arm));
    }
    return { configurations, isComplete: uncovered.length === 0 };
  }

  private defined(name: string): Condition {
    return Object.hasOwn(this.defines, name)
      ? { kind: "constant", value: this.defines[name] !== false }
      : { kind: "switch", name };
  }

  /** Where a file defines it as 0, being defined says nothing, and its value is a switch of its own. */
  private isNonZero(name: string, file: SourceFile): Condition {
    return zeroesIn(file).has(name) && !Object.hasOwn(this.defines, name)
      ? { kind: "switch", name: `${name}!=0` }
      : this.defined(name);
  }

  private valueOf(token: Token | undefined): number | undefined {
    if (token?.kind === "number") return numberValue(token.text);
    const value = token && Object.hasOwn(this.defines, token.text) ? this.defines[token.text] : undefined;
    return value === undefined ? undefined : value === false ? 0 : value === "" ? 1 : numberValue(value);
  }

  private parse(tokens: Token[], file: SourceFile): Condition {
    for (const [operator, kind] of [
      ["||", "or"],
      ["&&", "and"],
    ] as const) {
      const parts = splitAt(tokens, operator);
      if (parts.length > 1) return { kind, operands: parts.map((part) => this.parse(part, file)) };
    }
    const [first, second, third] = tokens;
    if (first?.text === "!") return { kind: "not", operand: this.parse(tokens.slice(1), file) };
    if (first?.text === "(" && closingIndex(tokens, 0) === tokens.length - 1)
      return this.parse(tokens.slice(1, -1), file);
    if (first?.text === "defined" && tokens.length <= 4) return this.defined((third ?? second)?.text ?? "");
    const [left, right] = [this.valueOf(first), this.valueOf(third)];
    if (tokens.length === 1 && left !== undefined) return { kind: "constant", value: left !== 0 };
    if (tokens.length === 1 && first?.kind === "name") return this.isNonZero(first.text, file);
    if (tokens.length === 3 && first && second && right !== undefined) {
      const operator = second.text;
      if (left !== undefined) return { kind: "constant", value: compare(left, operator, right) };
      const isOn = compare(1, operator, right);
      if (isOn !== compare(0, operator, right))
        return isOn ? this.isNonZero(first.text, file) : { kind: "not", operand: this.isNonZero(first.text, file) };
    }
    // `V < 3` and `V >= 3` are one switch.
    const at = tokens.findIndex(({ text }) => text in OPPOSITES);
    const name = tokens.map(({ text }, index) => (index === at ? OPPOSITES[text] : text)).join("");
    return at < 0 ? { kind: "switch", name } : { kind: "not", operand: { kind: "switch", name } };
  }
}

function openBraces(configuration: Configuration, arms: Map<Condition, number>): number {
  return [...arms].reduce((sum, [arm, open]) => (open !== 0 && configuration.holds(arm) ? sum + open : sum), 0);
}

/** `#if V == 1` and `#if V == 2` are two switches here. Where each opens the same block, only one can be on. */
function withPairedBraces(configuration: Configuration, arms: Map<Condition, number>): Configuration {
  let paired = configuration;
  for (const [arm, open] of [...arms].reverse()) {
    const excess = open === 0 ? 0 : openBraces(paired, arms);
    const flipped = excess === 0 ? undefined : paired.assuming(arm, !paired.holds(arm));
    if (flipped && Math.abs(openBraces(flipped, arms)) < Math.abs(excess)) paired = flipped;
  }
  return paired;
}

const OPPOSITES: Record<string, string> = Object.assign(Object.create(null) as object, {
  "<": ">=",
  "<=": ">",
  "!=": "==",
});

function compare(left: number, operator: string, right: number): boolean {
  if (left === right) return operator === "==" || operator === "<=" || operator === ">=";
  return operator === "!=" || operator.startsWith(left < right ? "<" : ">");
}

function splitAt(tokens: Token[], operator: string): Token[][] {
  const parts: Token[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    depth += token.text === "(" ? 1 : token.text === ")" ? -1 : 0;
    if (depth === 0 && token.text === operator) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts;
}

/** `#ifndef X`, or `#if !(defined(X) && X == 1)`, with `#define X` next. */
function isGuard(arm: Definition): boolean {
  const { file, start, end } = arm.span;
  return /^#\s*if(?:ndef|\s*![\s(]*defined)[\s(]+(\w+)[^#]*#\s*define\s+\1\b/.test(file.text.slice(start, end + 300));
}
