/** The one answer to "who answers for this field?", folded from a type's finisher and the field's other users. */
import { best, uniqueBy } from "../../base/core/collections.js";
import { LimitExceeded } from "../../base/core/limits.js";
import type { Definition, IndexedFile } from "../../frontend/index/definition.js";
import { irOf } from "../../frontend/ir/ir-of.js";
import type { FunctionIR } from "../../frontend/ir/ir.js";
import { lowerLambdaBody } from "../../frontend/ir/lower-function.js";
import type { ClassInfo } from "../../frontend/sema/class-info.js";
import { isHeader } from "../../frontend/sema/includes.js";
import { mentions } from "../../frontend/sema/mentions.js";
import type { Program } from "../../frontend/sema/program.js";
import { codeOf, tokenCountOf } from "../../frontend/syntax/code.js";
import { query } from "../../queries/query.js";
import { Analyzer } from "../analyzer.js";
import { demandAt, Level } from "../domain/demand.js";
import { mergeCases } from "../summary/merge-cases.js";
import { usesIn, type FieldRelease, type FieldUse, type Wanted } from "./field-uses.js";

/** A field that more files or functions use has too common a name, or too wide a life, to judge. */
const MAX_FILES = 30;
export const MAX_USERS = 60;

export type FieldContract =
  /** "owns": some function releases it for good. "shares": it goes where something else may release it. */
  | { role: "owns" | "shares"; evidence: FieldUse }
  /** Nothing releases it, or else only functions that put a new object in its place. */
  | { role: "borrows" | "replaces" }
  | { role: "unknown" };

const UNKNOWN: FieldContract = { role: "unknown" };

export function contractOf(analyzer: Analyzer, record: ClassInfo): RecordContract {
  return new RecordContract(analyzer, record);
}

/** Each question reads only the bodies that it needs. */
export class RecordContract {
  private static readonly finisher = query(
    "finisher",
    (program: Program, record: ClassInfo, field: string): Definition | undefined =>
      contractOf(new Analyzer(program), record).findFinisher(field),
  );

  private static readonly field = query(
    "field contract",
    (program: Program, record: ClassInfo, name: string, isElement: boolean): FieldContract =>
      contractOf(new Analyzer(program), record).judgeField(name, isElement),
    { key: (_, name, isElement) => `${name} ${isElement}` },
  );

  constructor(
    private readonly analyzer: Analyzer,
    private readonly record: ClassInfo,
  ) {}

  /** The destructor, which may be only declared. */
  get destructor(): Definition | undefined {
    const callee = this.analyzer.program.callees.destructorOf(this.record);
    return callee?.bodies[0] ?? callee?.declaration;
  }

  /** What ends an object: its destructor, or the function near the users of `field` that frees most of it. */
  finisher(field: string): Definition | undefined {
    return RecordContract.finisher(this.analyzer.program, this.record, field);
  }

  /** How the destructor releases a field, if it has only one way. */
  finalRelease(field: string, isElement: boolean): FieldRelease | undefined {
    const releases = this.usesBy(this.destructor, field)
      ?.filter((use) => use.kind === "release")
      .filter((use) => use.isElement === isElement);
    return new Set(releases?.map(({ release }) => release.releaser.family)).size === 1 ? releases?.[0] : undefined;
  }

  /** A destructor that asks a flag first may be told that the field holds something else. */
  alwaysReleases(field: string): boolean {
    const { analyzer, destructor } = this;
    const cases = (destructor && analyzer.summaryOf([destructor], demandAt(0, Level.contents))?.cases) ?? [];
    return cases.length > 0 && mergeCases(cases).invalidates.has(analyzer.values.parameter(0).field(field).content);
  }

  field(name: string, isElement: boolean): FieldContract {
    return RecordContract.field(this.analyzer.program, this.record, name, isElement);
  }

  private findFinisher(field: string): Definition | undefined {
    const candidates = (): Definition[] => this.filesUsing(field)?.flatMap((file) => file.functions()) ?? [];
    const score = (candidate: Definition): number => this.finishingScore(candidate);
    return this.destructor ?? best(candidates().filter(score), score)[0];
  }

  private judgeField(name: string, isElement: boolean): FieldContract {
    const { destructor } = this;
    const { types, frontEnd } = this.analyzer.program;
    const [member] = this.record.named(name);
    const holder = member?.parent;
    const isOutOfReach = destructor?.kind === "prototype" && !frontEnd.signature(destructor).specifiers.has("default");
    const users = isOutOfReach || !holder || types.classOf(holder).isUnion ? undefined : this.usersOf(name);
    if (!users) return UNKNOWN;
    // The first element of an array lies at the field's own address.
    const isArray = member !== undefined && types.declarationOf(member).type.isArray;
    const concerns = (use: FieldUse): boolean =>
      isArray || use.isElement === isElement || (isElement && use.kind === "share");
    const replacers: Definition[] = [];
    for (const [count, user] of users.entries()) {
      const all = count < MAX_USERS ? this.usesBy(user, name) : undefined;
      if (!all) return UNKNOWN;
      const uses = all.filter(concerns);
      const last = uses.findLast(({ kind }) => kind === "release" || kind === "share");
      if (!last) continue;
      const release = uses.find(({ kind }) => kind === "release");
      const isRefilled =
        uses.some(({ kind, span }) => kind === "fill" && span.end >= last.span.end) &&
        !uses.some(({ kind }) => kind === "write");
      if (release && isRefilled && !isElement) replacers.push(user);
      else return { role: release ? "owns" : "shares", evidence: release ?? last };
    }
    const finisher = this.finisher(name);
    // A macro may paste the field's name together, and a finisher may have it replaced by nothing, as `Resize(0)` does.
    const evidence = [finisher, ...replacers.filter((user) => finisher && mentions(finisher, user.name))]
      .filter((user) => user === finisher || user?.name !== this.record.name)
      .flatMap((user) => this.usesBy(user, name) ?? [])
      .find((use) => use.kind === "release" && concerns(use));
    return evidence ? { role: "owns", evidence } : { role: replacers.length > 0 ? "replaces" : "borrows" };
  }

  /** The functions and macros that name a field: the destructor, then the shortest. Undefined if there are too many. */
  usersOf(field: string): Definition[] | undefined {
    const cost = (user: Definition): number => (user.name.startsWith("~") ? 0 : tokenCountOf(user));
    return this.filesUsing(field)
      ?.flatMap((file) => file.definitions("function", "lambda", "macro").filter((user) => mentions(user, field)))
      .sort((a, b) => cost(a) - cost(b));
  }

  /** Undefined if `user` cannot be read. */
  usesBy(user: Definition | undefined, field: string): FieldUse[] | undefined {
    return usesOf(
      this.analyzer,
      user,
      ({ name, record, isGlobal }) => name === field && !isGlobal && (record ?? this.record) === this.record,
      field,
    );
  }

  private filesUsing(field: string): IndexedFile[] | undefined {
    const { index } = this.analyzer.program;
    const family = [this.record.definition, ...index.subclasses(this.record.name)];
    const methods = family.flatMap((member) =>
      member.children
        .filter(({ kind }) => kind === "prototype")
        .flatMap(({ name }) => index.qualified(member.name, name)),
    );
    const own = [...family, ...methods].map(({ file }) => file);
    const files = new Set([...own, ...this.inSight(field, index.filesUsingField(field))]);
    return files.size > MAX_FILES ? undefined : [...files];
  }

  /** A private member, or a field of a struct in a source file, is out of other files' sight: theirs are namesakes. */
  private inSight(field: string, files: IndexedFile[]): IndexedFile[] {
    const { definition } = this.record;
    const { path } = definition.file;
    const [member] = this.record.named(field);
    if (member?.isHidden && !mentions(definition, "friend")) return [];
    const included = this.analyzer.program.includes.of(definition.file);
    const baseName = path.slice(path.lastIndexOf("/") + 1);
    return isHeader(path)
      ? files
      : files.filter((file) => included.includes(file) || file.includes().some((name) => name.includes(baseName)));
  }

  /** As in `struct job *job = data;`. */
  private isCastFrom(user: Definition, parameter: string): boolean {
    const { name } = this.record;
    return (
      /^\w+$/.test(name + parameter) && new RegExp(`\\b${name}\\*\\w+=(\\([^()]*\\))?${parameter};`).test(codeOf(user))
    );
  }

  /** Zero unless the function frees the struct that it is given, or several fields, or one that it leaves dangling. */
  private finishingScore(candidate: Definition): number {
    const { program, footprints } = this.analyzer;
    const { parameters } = program.frontEnd.signature(candidate);
    const typed = parameters.findIndex(
      ({ type }) => program.types.resolve(type, program.types.contextOf(candidate)).record === this.record,
    );
    // A callback gets its object as a `void *`.
    const isCallback = typed < 0 && parameters.length === 1 && this.isCastFrom(candidate, parameters[0]?.name ?? "");
    const position = isCallback ? 0 : typed;
    if (position < 0) return 0;
    const { parameters: freed, replaced, abandoned } = footprints.frees(candidate);
    const fields = this.record.fields.filter(({ name }) => replaced.has(name) || abandoned.has(name));
    if (fields.length === 0 && !freed.has(position)) return 0;
    const uses = usesOf(this.analyzer, candidate, ({ record }) => record === this.record);
    if (!uses || uses.some(({ kind }) => kind === "fill")) return 0;
    const released = uniqueBy(
      uses.filter(({ kind }) => kind === "release"),
      ({ field }) => field.name,
    );
    const isEnded = freed.has(position) || released.some(({ field }) => abandoned.has(field.name));
    return isEnded || released.length > 1
      ? released.length + Number(freed.has(position)) * this.record.fields.length
      : 0;
  }
}

/** What a function and its lambdas do with fields in any configuration. Undefined if it cannot be read. */
export function usesOf(
  analyzer: Analyzer,
  user: Definition | undefined,
  wanted: Wanted,
  name?: string,
): FieldUse[] | undefined {
  if (user?.kind !== "function" && user?.kind !== "lambda") return undefined;
  const { program } = analyzer;
  const read = (ir: FunctionIR): FieldUse[] => [
    ...usesIn(analyzer, ir, wanted, name),
    ...ir.lambdas.flatMap((lambda) => read(lowerLambdaBody(program, ir, lambda))),
  ];
  try {
    const { configurations, isComplete } = program.frontEnd.configurations(user);
    const uses: FieldUse[] = [];
    for (const configuration of configurations) {
      const { ir } = irOf(program, user, configuration);
      if (!ir || !isComplete) return undefined;
      uses.push(...read(ir));
    }
    return uses;
  } catch (error) {
    if (error instanceof LimitExceeded) return undefined;
    throw error;
  }
}
