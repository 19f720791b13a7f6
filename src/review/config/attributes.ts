/** Reads Linguist's two attributes from `.gitattributes` files, with git's rules of precedence. */
import { foldersAbove, gitGlob, type PathTest } from "./globs.js";

export type ReadFile = (path: string) => Buffer | undefined;

export type Attribute = "linguist-generated" | "linguist-vendored";

/** An attribute is absent or undefined where no line decides it. */
export type Attributes = Partial<Record<Attribute, boolean>>;

interface AttributeLine {
  matches: PathTest;
  attributes: Attributes;
}

const MACRO_PREFIX = "[attr]";
const LINE = /^\s*(?:"(?<quoted>(?:\\.|[^"\\])*)"|(?<bare>[^\s#]\S*))\s+(?<words>.*)/;
const WORD = /^(?<sign>[-!]?)(?<name>[^=]+)(?:=(?<value>.*))?$/;

export function attributeReader(read: ReadFile): (path: string) => Attributes {
  const macros = new Map<string, Attributes>();
  const linesByFolder = new Map<string, AttributeLine[]>();

  function linesIn(folder: string): AttributeLine[] {
    let lines = linesByFolder.get(folder);
    if (!lines) {
      lines = parseLines(new TextDecoder().decode(read(`${folder}.gitattributes`)), macros, folder === "");
      linesByFolder.set(folder, lines);
    }
    return lines;
  }

  return (path) => {
    const found: Attributes = {};
    for (const folder of foldersAbove(path)) {
      for (const { matches, attributes } of linesIn(folder)) {
        if (matches(path.slice(folder.length))) Object.assign(found, attributes);
      }
    }
    return found;
  };
}

function parseLines(text: string, macros: Map<string, Attributes>, definesMacros: boolean): AttributeLine[] {
  const lines: AttributeLine[] = [];
  for (const line of text.split("\n")) {
    const { quoted, bare, words = "" } = LINE.exec(line)?.groups ?? {};
    const pattern = quoted?.replace(/\\(["\\])/g, "$1") ?? bare;
    if (pattern === undefined) continue;
    const attributes = parseWords(words, macros);
    if (pattern.startsWith(MACRO_PREFIX)) {
      if (definesMacros) macros.set(pattern.slice(MACRO_PREFIX.length), attributes);
    } else if (Object.keys(attributes).length > 0) {
      lines.push({ matches: gitGlob(pattern, { braces: false }), attributes });
    }
  }
  return lines;
}

function parseWords(words: string, macros: Map<string, Attributes>): Attributes {
  const attributes: Attributes = {};
  for (const word of words.split(/\s+/)) {
    const { sign, name = "", value } = WORD.exec(word)?.groups ?? {};
    if (name === "linguist-generated" || name === "linguist-vendored") {
      attributes[name] = sign === "!" ? undefined : sign === "" && value !== "false";
    } else if (sign === "") {
      Object.assign(attributes, macros.get(name));
    }
  }
  return attributes;
}
