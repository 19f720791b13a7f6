import type { Step } from "../../base/core/report.js";
import { DEFAULT_SETTINGS, type Settings } from "../../base/core/settings.js";
import { attributeReader, type ReadFile } from "./attributes.js";
import { foldersAbove, gitGlob } from "./globs.js";
import { readNamedFile } from "./named-file.js";
import { SETTINGS_PATH } from "./paths.js";
import type { ParsedSettings } from "./settings-file.js";

export interface Policy {
  /** Where the settings come from, or would. */
  path: string;
  settings: Settings;
  problems: Step[];
  /** Why a path gets no findings, or undefined when it does get them. */
  whyExcluded(path: string): string | undefined;
}

const VENDORED_FOLDER =
  /(?:^|\/)((?:third|3rd)[-_]?party|vendor(?:s|ed)?|extern(?:als?)?|_?deps|dependencies|node_modules)\//i;

const MISNAMED_SETTINGS_PATH = ".github/tenure.yaml";

/**
 * `read` must stay usable for as long as the policy is: `.gitattributes` files are read when a path needs them.
 * `named` is a file on disk that takes the place of the repository's own settings, or the settings themselves.
 */
export async function loadPolicy(read: ReadFile, named?: string | Settings): Promise<Policy> {
  const { settings, problems } = named === undefined ? await loadSettings(read) : await loadNamedSettings(named);
  const settingsPath = typeof named === "string" ? named : SETTINGS_PATH;
  const excludingPattern = exclusionMatcher(settings.exclude);
  const attributesOf = attributeReader(read);

  function whyExcluded(path: string): string | undefined {
    const pattern = excludingPattern(path);
    if (pattern !== undefined) return `excluded by \`${pattern}\` in ${settingsPath}`;
    const { "linguist-generated": generated, "linguist-vendored": vendored } = attributesOf(path);
    if (generated) return "marked `linguist-generated` in .gitattributes";
    if (vendored) return "marked `linguist-vendored` in .gitattributes";
    const folder = vendored === false ? undefined : VENDORED_FOLDER.exec(path)?.[1];
    return folder && `vendored code, under \`${folder}/\``;
  }

  return { path: settingsPath, settings, problems, whyExcluded };
}

async function loadSettings(read: ReadFile): Promise<ParsedSettings> {
  const bytes = read(SETTINGS_PATH);
  // The YAML and schema libraries take longer to load than a small review takes to run.
  if (bytes) return (await import("./settings-file.js")).parseSettings(bytes);
  const note = `This file is not read. Rename it to \`${SETTINGS_PATH}\`.`;
  const problems = read(MISNAMED_SETTINGS_PATH) ? [{ path: MISNAMED_SETTINGS_PATH, line: 1, note }] : [];
  return { settings: DEFAULT_SETTINGS, problems };
}

async function loadNamedSettings(path: string | Settings): Promise<ParsedSettings> {
  if (typeof path !== "string") return { settings: path, problems: [] };
  const { MAX_KIB, parseSettings } = await import("./settings-file.js");
  const { settings, problems } = parseSettings(readNamedFile("--config", path, MAX_KIB * 1024));
  return { settings, problems: problems.map((problem) => ({ ...problem, path })) };
}

/** A pattern covers all that is under a folder it matches. The last one to match decides, and `!` takes back. */
function exclusionMatcher(patterns: string[]): (path: string) => string | undefined {
  const entries = patterns.map((pattern) => ({
    pattern,
    foldersOnly: pattern.endsWith("/"),
    matches: gitGlob(pattern.replace(/^!|\/$/g, "").replace(/^\.\//, "/"), { braces: true }),
  }));
  return (path) => {
    const folders = foldersAbove(path).map((folder) => folder.slice(0, -1));
    const last = entries.findLast(
      ({ matches, foldersOnly }) => (!foldersOnly && matches(path)) || folders.some((folder) => matches(folder)),
    );
    return last?.pattern.startsWith("!") ? undefined : last?.pattern;
  };
}
