/** The result of a review or a check. This is the `--format json` output: fields may be added, never changed. */
import type { Basis } from "../base/core/basis.js";
import type { Coverage, Fix, Location, Step, Suppression } from "../base/core/report.js";
import type { Kind, Level } from "../base/core/rule-info.js";
import type { RuleId } from "../rules/list.js";

export interface Finding extends Location {
  rule: RuleId;
  kind: Kind;
  level: Level;
  /** `v1:` and 16 hex digits. It survives moved lines and reformatting. */
  fingerprint: string;
  function: string;
  message: string;
  /** The line inside a hunk that a comment sits on. Absent in `check`. */
  anchor?: Location;
  /** What happens to the object, in order, starting with its acquisition. */
  trace: Step[];
  /** Why Tenure believes the ownership. */
  evidence: Step[];
  /** The kinds of evidence that the finding needs. */
  restsOn: Basis[];
  fix: Fix | null;
}

export interface Report {
  version: 1;
  findings: Finding[];
  coverage: Coverage;
  /** `count` findings were silenced by markers; `added` lists the markers that the change itself writes. */
  suppressed: { count: number; added: Suppression[] };
  /** Mistakes in the configuration file, each naming the key and the line. */
  configurationProblems: Step[];
  /** Present when no base was found, so that only uncommitted edits were reviewed. It gives the cause and the remedy. */
  missingBase?: string;
  /** Present with `--baseline`. */
  baseline?: {
    /** How many findings it took out of `findings`. */
    accepted: number;
    /** How many it left in, because they cannot be told from a new one of the same rule and function. */
    uncertain: number;
    /** Its entries whose faults are gone. */
    unneeded: { fingerprint: string; rule: string; path: string; function: string }[];
  };
}
