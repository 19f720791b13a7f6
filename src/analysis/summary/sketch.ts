/**
 * The calls, assignments and returns of a function or macro, read from its tokens alone. A sketch costs a small
 * fraction of a parse, and serves to choose the bodies that are worth one. It ignores control flow and types.
 */
import { cached } from "../../base/core/collections.js";
import type { Definition } from "../../frontend/index/definition.js";
import { isShouted, tokenize, type Token } from "../../frontend/syntax/tokens.js";

/** `conn->out.bytes[i]` has the root `conn` and the field `bytes`. */
export interface Place {
  kind: "place";
  root: string;
  field: string | undefined;
  /** What the root points to, as in `*out` or `list[i]`. */
  isIndirect: boolean;
  isAddress: boolean;
}

export interface SketchedCall {
  kind: "call";
  /** `new` and `delete` count as calls. */
  name: string;
  receiver: Term | undefined;
  args: Term[];
}

export type Term = Place | SketchedCall | { kind: "constant" | "other" };

export interface Sketch {
  parameters: string[];
  calls: SketchedCall[];
  assignments: { target: Place; value: Term }[];
  /** For each plain variable, what is assigned to it, and the calls that are given its address. */
  sources: Map<string, Term[]>;
  /** For a macro, what it stands for. */
  results: Term[];
  throws: boolean;
}

const OTHER: Term = { kind: "other" };
const CONSTANT: Term = { kind: "constant" };
const KEYWORD = /^(if|for|while|switch|return|sizeof|catch|typeof|decltype|alignof|else|do|case|defined)$/;
/** These give their argument, or their receiver, under another type. */
const TRANSPARENT = /^(\w+_cast|move|forward|addressof)$/;
const ACCESSOR = /^(get|data|c_str|at|front|back|begin)$/;
const OPENERS: Record<string, string> = { ")": "(", "]": "[", "}": "{" };
const MAX_NESTING = 32;

export function sketchOf(definition: Definition): Sketch {
  const isMacro = definition.kind === "macro";
  const { nameSpan, span, bodyStart } = definition;
  const reader = new Reader(tokenize({ ...span, start: nameSpan.end }, !isMacro));
  const { tokens } = reader;
  const hasList = reader.text(0) === "(" && (!isMacro || tokens[0]?.start === nameSpan.end);
  const first = isMacro ? (hasList ? reader.after(0) : 0) : tokens.findIndex(({ start }) => start >= bodyStart);
  const sketch = reader.sketchFrom(Math.max(0, first), hasList ? reader.parameters() : []);
  if (isMacro) sketch.results.push(reader.term(first));
  // As `#define xfree free` does.
  const alias = isMacro && !hasList && tokens.length === 1 && tokens[0]?.kind === "name" ? reader.text(0) : undefined;
  return alias ? forwardingTo(alias) : sketch;
}

function forwardingTo(name: string): Sketch {
  const parameters = ["0", "1", "2"];
  const args = parameters.map((root): Term => ({
    kind: "place",
    root,
    field: undefined,
    isIndirect: false,
    isAddress: false,
  }));
  const call: SketchedCall = { kind: "call", name, receiver: undefined, args };
  return { parameters, calls: [call], assignments: [], sources: new Map(), results: [call], throws: false };
}

class Reader {
  /** For each bracket, where its partner is. */
  private readonly partners = new Map<number, number>();
  private readonly calls = new Map<number, SketchedCall>();

  constructor(readonly tokens: Token[]) {
    const open: number[] = [];
    tokens.forEach(({ kind, text }, at) => {
      if (kind !== "punctuation") return;
      if (text === "(" || text === "[" || text === "{") open.push(at);
      else if (Object.hasOwn(OPENERS, text) && this.text(open.at(-1) ?? -1) === OPENERS[text]) {
        const opener = open.pop() as number;
        this.partners.set(at, opener).set(opener, at);
      }
    });
  }

  text(at: number): string {
    return this.tokens[at]?.text ?? "";
  }

  /** Where the token at `at` ends, or the brackets that it opens. */
  after(at: number): number {
    return Math.max(at, this.partners.get(at) ?? at) + 1;
  }

  parameters(): string[] {
    return this.items(0).map(([from, to]) => {
      const own = this.tokens.slice(from, to);
      const end = own.findIndex(({ text }) => text === "=" || text === "[");
      const names = own.slice(0, end < 0 ? undefined : end).filter(({ kind }) => kind === "name");
      return (names.findLast(({ text }) => !isShouted(text)) ?? names.at(-1))?.text ?? "";
    });
  }

  sketchFrom(first: number, parameters: string[]): Sketch {
    const sketch: Sketch = { parameters, calls: [], assignments: [], sources: new Map(), results: [], throws: false };
    for (let at = first; at < this.tokens.length; at++) {
      const text = this.text(at);
      if (text === "=") {
        const target = this.term(this.chainStart(at - 1, true));
        if (target.kind === "place")
          for (const value of this.alternatives(at + 1)) sketch.assignments.push({ target, value });
      } else if (!this.isName(at)) continue;
      else if (text === "return") sketch.results.push(...this.alternatives(at + 1));
      else if (text === "throw") sketch.throws = true;
      else if (this.isCall(at)) sketch.calls.push(this.call(at, 0));
    }
    const add = ({ root }: Place, source: Term): unknown => cached(sketch.sources, root, () => []).push(source);
    for (const { target, value } of sketch.assignments) if (!target.field && !target.isIndirect) add(target, value);
    // A member or a global has a value on entry, as a local that starts out as a constant has.
    for (const [root, sources] of sketch.sources) if (!this.declares(root, first)) sources.push(CONSTANT);
    for (const call of sketch.calls)
      for (const given of call.args) if (given.kind === "place" && given.isAddress && !given.field) add(given, call);
    return sketch;
  }

  private declares(name: string, first: number): boolean {
    const at = this.tokens.findIndex(({ text }, at) => at >= first && text === name);
    return this.isName(at - 1) || ["*", "&", ">"].includes(this.text(at - 1));
  }

  /** The operand that starts at `from`. Whatever arithmetic follows it is left out. */
  term(from: number, nesting = 0): Term {
    let at = from;
    let [isAddress, isIndirect] = [false, false];
    for (; ; at = this.after(at)) {
      if (this.text(at) === "&") isAddress = true;
      else if (this.text(at) === "*") isIndirect = true;
      else if (!["-", "::"].includes(this.text(at)) && !this.isCast(at)) break;
    }
    while (this.isName(at) && this.text(at + 1) === "::") at += 2;
    const text = this.text(at);
    if (nesting > MAX_NESTING) return OTHER;
    const kind = this.tokens[at]?.kind;
    if (kind === "number" || kind === "string" || /^(true|false|nullptr)$/.test(text)) return CONSTANT;
    let term: Term;
    if (TRANSPARENT.test(text)) at = this.pastTypeArguments(at + 1);
    if (this.text(at) === "(") term = this.term(at + 1, nesting + 1);
    else if (!this.isName(at)) return OTHER;
    else if (this.isCall(at)) {
      term = this.call(at, nesting + 1);
      at = this.pastTypeArguments(at + 1);
    } else if (isShouted(text) && ![".", "->", "["].includes(this.text(at + 1))) return CONSTANT;
    else term = { kind: "place", root: text, field: undefined, isIndirect: false, isAddress: false };
    term = this.postfix(term, this.after(at), nesting);
    return term.kind === "place"
      ? { ...term, isAddress: isAddress || term.isAddress, isIndirect: isIndirect || term.isIndirect }
      : term;
  }

  private postfix(start: Term, from: number, nesting: number): Term {
    let term = start;
    for (let at = from; ;) {
      if (this.text(at) === "[") {
        if (term.kind === "place") term = { ...term, isIndirect: true };
        at = this.after(at);
      } else if ((this.text(at) !== "->" && this.text(at) !== ".") || !this.isName(at + 1)) return term;
      else if (this.text(at + 2) === "(") {
        if (!ACCESSOR.test(this.text(at + 1))) term = this.call(at + 1, nesting + 1, term);
        at = this.after(at + 2);
      } else {
        const root = term.kind === "place" ? term.root : term.kind === "call" ? rootOf(term) : "";
        term = { kind: "place", root, field: this.text(at + 1), isIndirect: false, isAddress: false };
        at += 2;
      }
    }
  }

  private call(at: number, nesting: number, receiver?: Term): SketchedCall {
    const known = this.calls.get(at);
    if (known) return known;
    const name = this.text(at);
    const call: SketchedCall = { kind: "call", name, receiver, args: [] };
    this.calls.set(at, call);
    if (name === "delete") call.args = [this.term(this.text(at + 1) === "[" ? at + 3 : at + 1, nesting + 1)];
    else if (name !== "new")
      call.args = this.items(this.pastTypeArguments(at + 1)).map(([from]) => this.term(from, nesting + 1));
    if (!receiver && ["->", "."].includes(this.text(at - 1))) {
      const end = at - 1;
      call.receiver = new Reader(this.tokens.slice(this.chainStart(end - 1, false), end)).term(0, nesting + 1);
    }
    return call;
  }

  /** The operands that an expression may come to: each arm of a `?:`, or else the one that it starts with. */
  private alternatives(from: number): Term[] {
    const arms: Term[] = [];
    for (let at = from; at < this.tokens.length && ![";", ",", ")", "}"].includes(this.text(at)); at = this.after(at))
      if (this.text(at) === "?" || this.text(at) === ":") arms.push(this.term(at + 1));
    return arms.length > 0 ? arms : [this.term(from)];
  }

  /** Where the chain of members and subscripts that ends at `last` starts. */
  private chainStart(last: number, takesStar: boolean): number {
    let at = last;
    for (;;) {
      const isGroup = this.text(at) === ")" || this.text(at) === "]";
      if (isGroup) at = Math.min(at, this.partners.get(at) ?? at);
      if (isGroup && (this.text(at - 1) === "]" || (this.isName(at - 1) && !KEYWORD.test(this.text(at - 1))))) at--;
      else if (["->", "."].includes(this.text(at - 1))) at -= 2;
      // The star of `*out = x` starts a statement, and that of `char *p = x` does not.
      else return takesStar && this.text(at - 1) === "*" && /^([;{})(]|else)?$/.test(this.text(at - 2)) ? at - 1 : at;
    }
  }

  /** The ranges between the commas in the brackets at `open`. */
  private items(open: number): [number, number][] {
    const close = this.after(open) - 1;
    const items: [number, number][] = [];
    let from = open + 1;
    for (let at = from; at <= close; at = this.after(at)) {
      if (at < close && this.text(at) !== ",") continue;
      if (at > from) items.push([from, at]);
      from = at + 1;
    }
    return items;
  }

  private pastTypeArguments(from: number): number {
    if (this.text(from) !== "<") return from;
    for (let at = from + 1; /^([\w:<>*&,]+)$/.test(this.text(at)); at++)
      if (this.text(at) === ">" && this.text(at + 1) === "(") return at + 1;
    return from;
  }

  private isName(at: number): boolean {
    return this.tokens[at]?.kind === "name";
  }

  private isCall(at: number): boolean {
    const text = this.text(at);
    if (text === "new" || text === "delete")
      return this.isName(at + 1) || (text === "delete" && /^[[(*]$/.test(this.text(at + 1)));
    return this.text(this.pastTypeArguments(at + 1)) === "(" && !KEYWORD.test(text) && !TRANSPARENT.test(text);
  }

  private isCast(at: number): boolean {
    const next = this.after(at);
    if (this.text(at) !== "(" || next === at + 1) return false;
    return this.isName(next) || (this.text(next - 2) === "*" && ["(", "&", "*"].includes(this.text(next)));
  }
}

/** What `get(conn)->buffer` is reached from. */
function rootOf({ receiver, args }: SketchedCall): string {
  const from = receiver ?? args[0];
  return from?.kind === "place" ? from.root : "";
}
