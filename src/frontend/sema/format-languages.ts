/** The format strings that say who owns a variadic function's arguments. */
import type { FormatLanguage, Output } from "../../base/core/model.js";

export interface FormatReading {
  keeps: number[];
  takes: number[];
  sinks: number[];
  outputs: Output[];
  /** The position after the last argument that the format speaks of. */
  next: number;
}

/** What one unit of a format does with each of its arguments. */
type Role = "borrows" | "keeps" | "takes" | "sinks" | Omit<Output, "argument">;

/** The first pattern that matches at the start of the rest of a format gives the next unit. */
type Grammar = [RegExp, Role[]][];

const B = "borrows";
const TEXT = { family: "malloc/GLib" };
const VARIANT = { family: "GVariant", reference: "shared" } as const;
/** A single complete type, in a format whose containers have been flattened by `withoutInnerTypes`. */
const TYPE = "[am]*[^am]";

const GRAMMARS: Record<FormatLanguage, Grammar> = {
  "python-build": [
    [/^[\s,:()[\]{}]/, []],
    [/^N/, ["takes"]],
    [/^O&/, [B, "keeps"]],
    [/^[szUyu]#/, [B, B]],
    [/^[szUyuibhlBHIkLKncCdfDpOS]/, [B]],
  ],
  "python-parse": [
    [/^([:;].*|[$()])/, []],
    [/^O&/, [B, "keeps"]],
    [/^O!/, [B, {}]],
    [/^[OSYU]/, [{}]],
    [/^e[st]#/, [B, "keeps", B]],
    [/^e[st]/, [B, { family: "PyMem" }]],
    [/^[szyw]\*/, [{ family: "Py_buffer" }]],
    [/^[szyuZ]#/, [B, B]],
    [/^[szyuZbBhHiIlkLKncCfdDp]/, [B]],
  ],
  "gvariant-new": [
    [/^[(){}]/, []],
    [new RegExp(`^m?([v*?r]|[@a]${TYPE})`), ["sinks"]],
    [/^m?(&?[sog]|\^[a&]*[soy])/, [B]],
    [/^[mbynqiuxthd]/, [B]],
  ],
  "gvariant-get": [
    [/^[(){}]/, []],
    [new RegExp(`^([v*?r]|@${TYPE})`), [VARIANT]],
    [new RegExp(`^m([v*?r]|@${TYPE})`), [{ ...VARIANT, mayBeNull: true }]],
    [new RegExp(`^a${TYPE}`), [{ family: "GVariantIter" }]],
    [/^(&[sog]|\^&ay)/, [{ into: 0 }]],
    [/^m&[sog]/, [B]],
    [/^([sog]|\^a&(ay|[so])|\^ay)/, [TEXT]],
    [/^m[sog]/, [{ ...TEXT, mayBeNull: true }]],
    [/^\^a(ay|[so])/, [{ family: "malloc/GStrv" }]],
    [/^[bynqiuxthd]/, [B]],
  ],
  "sqlite-printf": [
    [/^([^%]+|%%)/, []],
    [/^%[-+ #!,.\d]*z/, ["takes"]],
    [/^%[-+ #!,.\d]*\*l*[a-yA-Z]/, [B, B]],
    [/^%[-+ #!,.\d]*l*[a-yA-Z]/, [B]],
  ],
  "jansson-pack": [
    [/^[\s,:[\]{}n?*]/, []],
    [/^o/, ["takes"]],
    [/^[s+#%biIfO]/, [B]],
  ],
};

/** In `a{sv}` and `@(ss)` the brackets belong to the type of one argument. */
function withoutInnerTypes(format: string): string {
  let [flat, depth] = ["", 0];
  for (const character of format) {
    const opens = character === "(" || character === "{";
    if (depth > 0) depth += Number(opens) - Number(character === ")" || character === "}");
    else if (opens && /[a@]m*$/.test(flat)) [flat, depth] = [`${flat}T`, 1];
    else flat += character;
  }
  return flat;
}

/** Undefined if the format has something that is not known here. */
export function readFormat(language: FormatLanguage, format: string, first: number): FormatReading | undefined {
  const reading: FormatReading = { keeps: [], takes: [], sinks: [], outputs: [], next: first };
  let rest = language.startsWith("gvariant") ? withoutInnerTypes(format) : format;
  // What follows Python's `|` may be left as it was.
  let isOptional = false;
  while (rest !== "") {
    if (language === "python-parse" && rest.startsWith("|")) {
      [rest, isOptional] = [rest.slice(1), true];
      continue;
    }
    const unit = GRAMMARS[language].find(([pattern]) => pattern.test(rest));
    if (!unit) return undefined;
    rest = rest.replace(unit[0], "");
    for (const role of unit[1]) {
      const argument = reading.next++;
      if (typeof role !== "string") {
        if (!isOptional) reading.outputs.push({ argument, ...role });
      } else if (role !== B) reading[role].push(argument);
    }
  }
  return reading;
}
