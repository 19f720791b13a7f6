/** Finds the declarations of types, and reads them as they are written. */
import { best } from "../../base/core/collections.js";
import { query } from "../../queries/query.js";
import type { Definition, IndexedFile } from "../index/definition.js";
import type { TypeName } from "../syntax/ast.js";
import { codeOf } from "../syntax/code.js";
import { parseType, parseVariable, templateParameterName } from "../syntax/declarations.js";
import { closingIndex, splitAtCommas } from "../syntax/tokens.js";
import type { ClassInfo } from "./class-info.js";
import { isFunctionObject, isView, type Members } from "./class-shapes.js";
import { isHeader } from "./includes.js";
import type { Program } from "./program.js";
import type { Category } from "./type.js";

export interface ClassHead {
  bases: TypeName[];
  templateParameters: string[];
}

export interface WrittenName {
  name: string;
  qualifier: string | undefined;
  /** The name is a standard class's too, so only a header that the file itself includes can mean another. */
  mustBeIncluded: boolean;
  /** It is written with template arguments, which a namesake that is no template cannot take. */
  isTemplate: boolean;
  isTagged?: boolean | undefined;
}

/** With its static ones, such as `npos`. */
const MAX_VIEW_FIELDS = 4;

export function isType({ kind }: Definition): boolean {
  return kind === "class" || kind === "alias" || kind === "enum";
}

/** The type that a name means in a file, outside any class. */
export const typeSeenFrom = query(
  "type",
  (
    { index, includes, frontEnd }: Program,
    from: IndexedFile,
    { name, qualifier, mustBeIncluded, isTemplate, isTagged }: WrittenName,
  ) => {
    const namesakes = index
      .globals(name)
      .filter((candidate) => isType(candidate) && (candidate.file === from || isHeader(candidate.file.path)));
    const templates =
      isTemplate && namesakes.length > 1 ? namesakes.filter(({ text }) => text.startsWith("template")) : [];
    const all = templates.length > 0 ? templates : namesakes;
    const isNested = ({ parent }: Definition): boolean => parent?.kind === "class";
    const inScope = qualifier ? all.filter(({ parent }) => parent?.name === qualifier) : [];
    // `Traits<T>::Peek` depends on which specialization `T` picks.
    if (
      inScope.length > 1 &&
      inScope.every(({ kind, parent }) => kind === "alias" && parent?.text.startsWith("template"))
    )
      return undefined;
    const visible =
      inScope.length > 0
        ? inScope
        : all.filter(
            (candidate) =>
              !isNested(candidate) ||
              (!qualifier && candidate.kind === "class" && (candidate.file === from || all.length === 1)),
          );
    const near = mustBeIncluded
      ? visible.filter(({ file }) => file === from || includes.of(from).includes(file))
      : includes.nearest(visible, from);
    const named = frontEnd.preferCompiled(near.filter((candidate) => candidate.name === name));
    // A namesake that only declares its methods, as an interface description does, yields to an alias template.
    const isOutline = ({ children }: Definition): boolean =>
      isTemplate && !children.some(({ kind }) => kind === "function" || kind === "variable");
    // After `typedef struct item *item;` the name alone is the pointer.
    const pointer = named.find(
      (one) => one.kind === "alias" && codeOf(one).endsWith(`*${name};`) && /\b(struct|union) /.test(codeOf(one)),
    );
    if (pointer && !isTagged) return pointer;
    const [chosen] = best(named, (one) => (one.kind !== "class" ? 1 : isOutline(one) ? 0 : 2));
    // `typedef struct x x;` in one header, and the struct in another.
    return chosen?.kind === "alias" && (isTagged || codeOf(chosen).includes(`struct ${name} ${name}`))
      ? (includes.nearest(
          visible.filter(({ kind }) => kind === "class"),
          from,
        )[0] ?? chosen)
      : chosen;
  },
  {
    key: (_, { name, qualifier = "", mustBeIncluded, isTemplate, isTagged = false }) =>
      `${qualifier} ${name} ${mustBeIncluded} ${isTemplate} ${isTagged}`,
    isSame: Object.is,
  },
);

export const headOf = query("class head", ({ frontEnd }: Program, { definition }: ClassInfo): ClassHead => {
  const tokens = frontEnd.declarationTokens(definition, definition.bodyStart);
  const template = tokens.findIndex(({ text }) => text === "template");
  const close = template < 0 ? -1 : closingIndex(tokens, template + 1);
  const colon = tokens.findIndex(({ text }, at) => at > close && text === ":");
  return {
    bases: colon < 0 ? [] : splitAtCommas(tokens.slice(colon + 1), true).map(parseType),
    templateParameters:
      close < 0 ? [] : splitAtCommas(tokens.slice(template + 2, close), true).map(templateParameterName),
  };
});

export const declarationOf = query("field declaration", ({ frontEnd }: Program, field: Definition) =>
  parseVariable(frontEnd.declarationTokens(field), field.name),
);

export const aliasOf = query(
  "alias",
  ({ frontEnd }: Program, alias: Definition): { target: TypeName; parameters: string[] } => {
    const tokens = frontEnd.declarationTokens(alias);
    const using = tokens.findIndex(({ text }) => text === "using");
    if (using < 0) return { target: parseVariable(tokens, alias.name).type, parameters: [] };
    const list = tokens[0]?.text === "template" ? tokens.slice(2, closingIndex(tokens, 1)) : [];
    return {
      target: parseType(tokens.slice(using + 3, -1)),
      parameters: splitAtCommas(list, true).map(templateParameterName),
    };
  },
);

export const categoryOfClass = query(
  "class category",
  (program: Program, record: ClassInfo): Category => {
    if (
      /(Status|Result)$/.test(record.name) &&
      headOf(program, record).templateParameters.length === 0 &&
      (record.name.endsWith("Status") || record.fields.length <= 2) &&
      ["ok", "OK", "IsOK"].some((name) => record.methods(name).length > 0)
    )
      return "status";
    const isTemplate = record.definition.text.startsWith("template");
    if (isFunctionObject(program, record, isTemplate)) return "function";
    const members = membersOf(program, record);
    return members && isView(program, members) ? "view" : "record";
  },
  { isSame: Object.is },
);

/** The few fields of a class that may be a view. */
function membersOf(program: Program, record: ClassInfo): Members | undefined {
  const fieldsOf = ({ fields }: ClassInfo): Members["fields"] =>
    fields
      .map((definition) => ({ ...declarationOf(program, definition), definition }))
      .filter(({ specifiers }) => !specifiers.has("static"));
  if (record.fields.length > MAX_VIEW_FIELDS) return undefined;
  const [base, other] = headOf(program, record).bases;
  if (!base) return { classes: [record], fields: fieldsOf(record) };
  if (other || fieldsOf(record).length > 0) return undefined;
  const written = {
    name: base.name,
    qualifier: base.scope.at(-1),
    mustBeIncluded: false,
    isTemplate: base.args.length > 0,
  };
  const found = typeSeenFrom(program, record.definition.file, written);
  const holder = found?.kind === "class" ? program.types.classOf(found) : undefined;
  const isPlain = holder && holder.fields.length <= MAX_VIEW_FIELDS && headOf(program, holder).bases.length === 0;
  return isPlain ? { classes: [record, holder], fields: fieldsOf(holder) } : undefined;
}
