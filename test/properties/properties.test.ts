import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import type { Report } from "../../src/index.js";
import { checkFiles, reviewFiles, type Files } from "../analysis/scratch.js";
import { faultyPrograms, HEADER, soundPrograms, type Program } from "./programs.js";
import { layouts, reformat, renamer, stems } from "./rewrites.js";

const seed = Number(process.env.PROPERTY_SEED ?? 1);
const scale = Number(process.env.PROPERTY_SCALE ?? 1);
const runs = (count: number) => ({ seed, numRuns: count * scale });

const unit = (functions: string[]) => ['#include "common.h"', ...functions].join("\n");

function filesOf({ extension, functions }: Program) {
  return { "common.h": HEADER, [`main.${extension}`]: unit(functions) };
}

function mapTexts(files: Record<string, string>, edit: (text: string) => string) {
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [path, edit(text)]));
}

function faultsOf({ findings, coverage }: Report) {
  expect(coverage.skipped).toEqual([]);
  return findings.map((finding) => `${finding.function} ${finding.rule}`).sort();
}

test("a program that is sound by construction draws no finding", () =>
  fc.assert(
    fc.asyncProperty(soundPrograms, async (program) => {
      expect(faultsOf(await checkFiles(filesOf(program)))).toEqual([]);
    }),
    runs(30),
  ));

test("a review finds exactly the faults in the functions that a change adds", () =>
  fc.assert(
    fc.asyncProperty(faultyPrograms, async (program) => {
      const base = filesOf({ ...program, functions: program.functions.slice(0, 1) });
      expect(faultsOf(await reviewFiles(base, filesOf(program)))).toEqual(program.faults.slice(1));
    }),
    runs(6),
  ));

interface Rewritten {
  program: Program;
  files: Files;
  faults: string[];
}

const REWRITES: Record<string, fc.Arbitrary<Rewritten>> = {
  "renaming every identifier": fc.tuple(faultyPrograms, stems).map(([program, stem]) => {
    const rename = renamer(stem);
    return { program, files: mapTexts(filesOf(program), rename), faults: program.faults.map(rename).sort() };
  }),
  reformatting: fc.tuple(faultyPrograms, layouts).map(([program, gaps]) => ({
    program,
    files: mapTexts(filesOf(program), (text) => reformat(text, gaps)),
    faults: program.faults,
  })),
  "reordering the functions": faultyPrograms.chain((program) =>
    fc
      .shuffledSubarray(program.functions, { minLength: program.functions.length })
      .map((functions) => ({ program, files: filesOf({ ...program, functions }), faults: program.faults })),
  ),
  "moving a function to another file": fc.tuple(faultyPrograms, fc.nat()).map(([program, choice]) => {
    const at = choice % program.functions.length;
    const rest = filesOf({ ...program, functions: program.functions.toSpliced(at, 1) });
    const files = { ...rest, [`other.${program.extension}`]: unit([program.functions[at]]) };
    return { program, files, faults: program.faults };
  }),
};

describe.each(Object.entries(REWRITES))("%s", (_, rewrites) => {
  test("changes no finding of a check", () =>
    fc.assert(
      fc.asyncProperty(rewrites, async ({ files, faults }) => {
        expect(faultsOf(await checkFiles(files))).toEqual(faults);
      }),
      runs(6),
    ));

  test("draws no finding in a review", () =>
    fc.assert(
      fc.asyncProperty(rewrites, async ({ program, files }) => {
        expect(faultsOf(await reviewFiles(filesOf(program), files))).toEqual([]);
      }),
      runs(6),
    ));
});
