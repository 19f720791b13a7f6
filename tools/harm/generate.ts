/** Makes programs from a seed. No two share a global name, so many can be checked and compiled together. */
import { pick, seededRandom } from "../load/random.js";
import { Kit, type Language } from "./draft.js";
import type { Hazard } from "./hazards.js";
import { includesFor, layOut } from "./layout.js";
import { chooseNames } from "./names.js";

export interface Program {
  name: string;
  file: string;
  language: Language;
  hazard: string;
  faulty: string;
  /** The source whose behaviour a fix must keep. */
  reference: string;
  /** Present when the program is reviewed as a change. */
  base?: string;
  /** Defines `<name>_drive(path)`. Tenure never sees it. */
  driver: string;
  paths: number;
  hasOwnHeaders: boolean;
}

const SHARE_IN_CPP = 0.25;
/** Some shapes branch on small numbers without asking for a path. */
const MIN_PATHS = 3;

export function generate(seed: string, count: number, hazards: Hazard[]): Program[] {
  const turns = hazards.flatMap((hazard) => Array<Hazard>(hazard.weight).fill(hazard));
  return Array.from({ length: count }, (_, serial) => programOf(turns[serial % turns.length]!, seed, serial));
}

function programOf(hazard: Hazard, seed: string, serial: number): Program {
  const random = seededRandom(`${seed} ${serial}`);
  const shape = pick(random, hazard.shapes)!;
  const language = shape.language ?? (random() < SHARE_IN_CPP ? "cc" : "c");
  const kit = new Kit(random, language);
  const {
    source,
    unseen = "",
    drive = "show($run(path));",
    isCorrupt,
    isChange,
    hasOwnHeaders = false,
  } = shape.write(kit);
  const { stem, fill } = chooseNames(kit, serial);
  const text = fill([...kit.helpers, source].join("\n"));
  const indent = kit.oneOf("  ", "    ", "\t");
  const includes = hasOwnHeaders ? "" : includesFor(text);
  const faulty = includes + layOut(text, "faulty", indent);
  const twin = includes + layOut(text, "twin", indent);
  return {
    name: stem,
    file: `${stem}.${language}`,
    language,
    hazard: hazard.name,
    faulty,
    reference: isCorrupt ? twin : faulty,
    base: isChange ? twin : undefined,
    driver: fill(`${unseen}\nstatic void $drive(int path) {\n${drive}\n}\n`),
    paths: Math.max(kit.lastPath + 1, MIN_PATHS),
    hasOwnHeaders,
  };
}
