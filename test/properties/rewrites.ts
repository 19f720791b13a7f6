/** Edits that change how a program looks and not what it does. */
import fc from "fast-check";

/** A directive with its continuations, a comment, a literal, a word or number, or a run of operators. */
const TOKEN =
  /^[ \t]*#(?:.*\\\n)*.*|\/\/.*|\/\*[^]*?\*\/|\w*"(?:\\.|[^"\\])*"|\w*'(?:\\.|[^'\\])*'|\d[\w.']*|\w+|[-+*/%&|^!=<>:.]+|\S/gm;

const SPACES = [" ", "  ", "\t", "\n", "\r\n", "\n\n    "];
const gapsOf = (choices: string[]) => fc.array(fc.constantFrom(...choices), { minLength: 1, maxLength: 7 });

export const layouts = gapsOf([...SPACES, " /* } free( */ "]);

/**
 * Keeps the tokens, and puts `gaps` between them in turn. Each statement still ends its line, because findings that
 * share a line, a rule and a name are shown as one. No line ends in a word in capitals, which would read as a macro
 * that stands for a statement.
 */
export function reformat(text: string, gaps: string[]) {
  const gapAfter = (token: string, at: number) => (/^[A-Z_]{5,}$/.test(token) ? " " : gaps[at % gaps.length]);
  return (text.match(TOKEN) ?? [])
    .map((token, at) => (/^\s*#|^\/\/|^;$/.test(token) ? `\n${token}\n` : token + gapAfter(token, at)))
    .join("");
}

const MISLEADING = " /* free(p); wait(); return NULL; virtual #if { */";

/** Keeps the line breaks, puts spaces between all tokens, and comments where people write them. */
export function widen(text: string) {
  return text.replace(TOKEN, (token) => {
    if (/^\s*#|^\/\//.test(token)) return token;
    return /^[;,{(]$/.test(token) ? `${token}${MISLEADING} ` : `${token}   `;
  });
}

/** No vowels, so that no new name spells a keyword or hints at ownership. */
export const stems = fc.stringMatching(/^[bhjkqvwxz]{2,8}$/);

/** Gives each of the generated names a meaningless one, the same in every text that this function is handed. */
export function renamer(stem: string) {
  const names: string[] = [];
  return (text: string) =>
    text.replace(/\bmy_\w+/gi, (name) => {
      if (!names.includes(name)) names.push(name);
      return `${name.startsWith("MY") ? stem.toUpperCase() : stem}${names.indexOf(name)}`;
    });
}
