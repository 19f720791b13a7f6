/**
 * `npm run derive:cpython -- FILE`: writes cpython-refcounts.json from CPython's Doc/data/refcounts.dat.
 * That file does not say which arguments are stolen, so it leaves out the names in cpython.json, which does.
 */
import { readFileSync } from "node:fs";
import { groupBy } from "../../src/base/core/collections.js";
import type { FunctionModel } from "../../src/base/core/model.js";
import { namesIn, readLibrary, writeLibrary } from "./library-file.js";

interface Line {
  name: string;
  type: string;
  parameter: string;
  /** `+1`, `0`, `-1`, `null`, or empty for what is no object. */
  effect: string;
}

const OBJECT = /^Py\w*(Object|Reference) ?\*$/;
/** These make an object. Any other new reference may be to one that lives on, as an attribute does. */
const MAKES = /_(New|From[A-Z]|Copy|Keys|Values|Items|Pack|Format|As\w*String$|AsTuple|Decode|Encode|Str$|Repr$)/;
const QUERIES =
  /_(Check|CheckExact|Size|GET_\w+|Length|GetLength|From(Unsigned)?(Long|Double|Ssize_t|Size_t|String)\w*)$/;
/** Tests of a type read the object, but for the three that answer no to null. */
const READS_TYPE = /^(?!Py(Callable|Number|Mapping)_)\w+_Check(Exact)?$/;

const handWritten = readLibrary("cpython.json");
const taken = new Set(namesIn(handWritten));

function mayBeKept({ type }: Line, makesObject: boolean): boolean {
  if (OBJECT.test(type) || /^const (char|wchar_t|Py_UNICODE|Py_UCS4) ?\*$/.test(type)) return false;
  return /void ?\*|Object ?\*\*|va_list/.test(type) || (makesObject && type.includes("*") && !type.endsWith("_t*"));
}

function rowOf([result, ...parameters]: Line[]): FunctionModel[] {
  const { name, type, effect } = result!;
  if (taken.has(name) || !/^_?Py/.test(name) || parameters.some((one) => one.effect === "-1")) return [];
  const keeps = parameters.flatMap((parameter, at) => (mayBeKept(parameter, effect === "+1") ? [at] : []));
  const isObject = OBJECT.test(type);
  return [
    {
      name,
      allocates:
        isObject && effect === "+1"
          ? { family: "PyObject", reference: MAKES.test(name) ? "sole" : "shared" }
          : undefined,
      // The unchecked macros also serve to drop an item that is about to be replaced.
      returnsBorrowed: isObject && effect === "0" && /_Get/.test(name) ? {} : undefined,
      keeps: keeps.length > 0 ? keeps : undefined,
      callsBack: QUERIES.test(name) ? false : undefined,
      dereferences: READS_TYPE.test(name) ? [0] : undefined,
    },
  ];
}

const lines = readFileSync(process.argv[2]!, "utf8")
  .split("\n")
  .filter((line) => /^\w+:/.test(line))
  .map((line): Line => {
    const [name = "", type = "", parameter = "", effect = ""] = line.split(":");
    return { name, type, parameter, effect };
  });
const { library, prefixes, callsBack } = handWritten;
writeLibrary(
  "cpython-refcounts.json",
  { library, documentation: ["CPython's Doc/data/refcounts.dat"], prefixes, callsBack },
  [...groupBy(lines, ({ name }) => name).values()].flatMap(rowOf),
);
