/** Tenure's own syntax tree: plain data after macro expansion, with spans that point at what the author wrote. */
import { NONE } from "../../base/core/collections.js";
import type { Span } from "../../base/core/source.js";

export interface TypeName {
  /** The last component: `vector` of `std::vector<int>`. "auto" where it is deduced, and "" where it is unknown. */
  name: string;
  scope: string[];
  args: TypeName[];
  pointers: number;
  reference: "" | "&" | "&&";
  isArray: boolean;
  /** Whether the innermost type is const. */
  isConst: boolean;
  /** It is written with `struct` or `union`, so that no typedef of the same name is meant. */
  isTagged?: boolean | undefined;
  /** All the words of a built-in type, as in "unsigned char". */
  builtin?: string | undefined;
  /** The tokens between each pair of an array's brackets. A parameter keeps them, though it is a pointer. */
  lengths?: string[][] | undefined;
}

export interface Parameter {
  name: string;
  type: TypeName;
  hasDefault: boolean;
}

export interface Signature {
  returns: TypeName;
  parameters: Parameter[];
  isVariadic: boolean;
  /** Words such as `static`, `virtual`, `override`, `_Noreturn`; `const` for a const method; `0`, `default` or `delete` after `=`. */
  specifiers: ReadonlySet<string>;
  templateParameters: string[];
}

export interface Capture {
  name: string;
  byReference: boolean;
  initializer?: Expression;
}

export interface Lambda {
  kind: "lambda";
  /** `&` or `=`, if it captures whatever it names. */
  captureDefault: "" | "&" | "=";
  captures: Capture[];
  parameters: Parameter[];
  returns: TypeName;
  body: Block;
  span: Span;
}

type Node<Kind extends string, Fields = unknown> = { kind: Kind; span: Span } & Fields;

export type Name = Node<"name", { name: string; scope: string[]; typeArguments: TypeName[] }>;
export type Member = Node<"member", { object: Expression; name: string; isArrow: boolean; typeArguments: TypeName[] }>;
export type Call = Node<"call", { callee: Expression; args: Expression[] }>;
export type Assignment = Node<"assign", { operator: string; target: Expression; value: Expression }>;
export type Binary = Node<"binary", { operator: string; left: Expression; right: Expression }>;
export type Conditional = Node<
  "conditional",
  { condition: Expression; whenTrue: Expression | undefined; whenFalse: Expression }
>;
export type New = Node<"new", { type: TypeName; isArray: boolean; placement: Expression[]; args: Expression[] }>;
/** `{a, .b = c}`, with a type if one is written before it. */
export type List = Node<
  "list",
  { type: TypeName | undefined; items: Expression[]; designators: (string | undefined)[] }
>;

export type Expression =
  | Name
  | Member
  | Call
  | Assignment
  | Binary
  | Conditional
  | New
  | List
  | Lambda
  | Node<"number", { value: number | undefined }>
  | Node<"string", { text: string }>
  | Node<"this">
  | Node<"index", { object: Expression; index: Expression }>
  | Node<"unary", { operator: string; operand: Expression }>
  | Node<"update", { operator: string; isPrefix: boolean; operand: Expression }>
  | Node<"cast", { type: TypeName; operand: Expression }>
  | Node<"delete", { isArray: boolean; operand: Expression }>
  | Node<"statements", { body: Block }>
  | Node<"unknown">;

export interface Declarator {
  name: string;
  type: TypeName;
  /** `= value`, or a braced list. */
  initializer: Expression | undefined;
  /** `T name(args)`. */
  args: Expression[] | undefined;
  /** The names of a structured binding. */
  bindings: string[];
  span: Span;
}

export type Declaration = Node<
  "declaration",
  { declarators: Declarator[]; isStatic: boolean; cleanup: string | undefined }
>;
export type Block = Node<"block", { statements: Statement[] }>;
/** A declaration in a condition is moved to `setup`, and the condition then names it. */
export type If = Node<
  "if",
  { setup: Statement[]; condition: Expression; then: Statement; otherwise: Statement | undefined }
>;
export type Loop = Node<
  "loop",
  {
    form: "for" | "while" | "do";
    initializer: Statement | undefined;
    setup: Statement[];
    condition: Expression | undefined;
    step: Expression | undefined;
    body: Statement;
  }
>;
export type RangeFor = Node<"range-for", { element: Declarator; range: Expression; body: Statement }>;
export type Switch = Node<"switch", { setup: Statement[]; value: Expression; body: Statement }>;
export type Try = Node<"try", { body: Block; handlers: { parameter: Parameter | undefined; body: Block }[] }>;

/** Labels and cases are markers in a block's list, not parents of the statements after them. */
export type Statement =
  | Declaration
  | Block
  | If
  | Loop
  | RangeFor
  | Switch
  | Try
  | Node<"expression", { expression: Expression }>
  | Node<"return", { value: Expression | undefined }>
  | Node<"throw", { value: Expression | undefined }>
  | Node<"goto", { label: string }>
  | Node<"label", { label: string }>
  | Node<"case", { value: Expression | undefined }>
  | Node<"alias", { name: string; type: TypeName }>
  | Node<"break">
  | Node<"continue">
  | Node<"empty">;

export interface MemberInitializer {
  name: string;
  args: Expression[];
  span: Span;
}

export interface FunctionSyntax {
  signature: Signature;
  initializers: MemberInitializer[];
  body: Block;
  /** Where the parser first lost its way, if it did. */
  damage: Span | undefined;
}

/** A name with neither scope nor type arguments. */
export function plainName({ name, span }: { name: string; span: Span }): Name {
  return { kind: "name", name, scope: NONE, typeArguments: NONE, span };
}
