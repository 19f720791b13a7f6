/** The sizes of types, as far as they are the same on every platform. */
import type { Type } from "./type.js";

const FIXED: [RegExp, number][] = [
  [/\bchar\b|^(bool|_Bool|u?int8_t|char8_t|byte|__[us]8|gu?char|gu?int8)$/, 1],
  [/\bshort\b|^(u?int16_t|char16_t|__[us]16|gu?int16)$/, 2],
  [/\blong long\b|^(double|u?int64_t|__[us]64|gu?int64)$/, 8],
  [/^((un)?signed|((un)?signed )?int|float|u?int32_t|char32_t|__[us]32|gu?int32)$/, 4],
];
const WORD = /^((un)?signed )?long( int)?$|^(s?size_t|u?intptr_t|ptrdiff_t)$/;

/** Stand for the sizes that differ between platforms. */
export const POINTER_SIZE = "sizeof(void *)";
export const WIDE_CHARACTER_SIZE = "sizeof(wchar_t)";

/** The size of a type that is no array, or of an array's element: bytes, or a name that stands for that size. */
export function elementSizeOf(type: Type): number | string | undefined {
  const name = type.builtin ?? type.name;
  if (type.pointers > 0 || WORD.test(name)) return POINTER_SIZE;
  // What `auto` is deduced from arithmetic is called `int`, whatever it is.
  if (
    name === "" ||
    (name === "int" && !type.builtin) ||
    name === "void" ||
    name === "function" ||
    type.args.length > 0
  )
    return undefined;
  return FIXED.find(([pattern]) => pattern.test(name))?.[1] ?? `sizeof(${name})`;
}

export function isUnsigned({ name, builtin, pointers }: Type): boolean {
  return pointers === 0 && /\bunsigned\b|^(size_t|uint\w+_t|__u\d+|guint\d*|gsize)$/.test(builtin ?? name);
}
