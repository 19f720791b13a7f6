/** Makes a source file of a draft's lines: one side of it, indented, below the headers that it needs. */

const HEADERS: [header: string, neededBy: RegExp][] = [
  ["dirent.h", /\bDIR\b/],
  ["errno.h", /\berrno\b|\bE[A-Z]{4,}\b/],
  ["fcntl.h", /\bO_[A-Z]+\b/],
  ["stdio.h", /./],
  ["stdlib.h", /./],
  ["string.h", /\b(str|mem)[a-z_]+\(/],
  ["sys/file.h", /\bflock\(/],
  ["unistd.h", /\b(close|read|write|lseek|dup|unlink|access)\(/],
  ["functional", /std::function/],
  ["map", /std::map/],
  ["memory", /std::\w+_(ptr|unique|shared)/],
  ["mutex", /std::(mutex|\w+_lock|lock_guard)/],
  ["string", /std::(to_)?string/],
  ["string_view", /std::string_view/],
  ["utility", /std::(move|pair|swap)/],
  ["vector", /std::vector/],
];

export type Side = "faulty" | "twin";

export function includesFor(text: string): string {
  const needed = HEADERS.filter(([, neededBy]) => neededBy.test(text));
  return `${needed.map(([header]) => `#include <${header}>\n`).join("")}\n`;
}

export function layOut(text: string, side: Side, indent: string): string {
  return indented(linesOf(text, side), indent);
}

function linesOf(text: string, side: Side): string[] {
  const foreign = side === "faulty" ? "+ " : "- ";
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line !== "" && !line.startsWith(foreign))
    .map((line) => line.replace(/^[-+] /, ""));
}

function indented(lines: string[], indent: string): string {
  let depth = 0;
  let isLoneBody = false;
  return lines
    .map((line) => {
      if (line.startsWith("}")) depth--;
      const level = /^(case .*|\w+):$/.test(line) ? depth - 1 : depth + Number(isLoneBody);
      if (line.endsWith("{")) depth++;
      isLoneBody = /^(if|for|while) .*\)$|^else$/.test(line);
      return `${indent.repeat(level)}${line}\n${depth === 0 && /^};?$/.test(line) ? "\n" : ""}`;
    })
    .join("");
}
