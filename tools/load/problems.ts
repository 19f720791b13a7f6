/** What is wrong with a pull request once the App has had its say. */
import { readMarker } from "../../src/hosts/github/marker.js";
import type { HostedPull } from "../stand-in/hosted-pull.js";
import type { Comment } from "../stand-in/model.js";
import { linesOfStep, type Work } from "./traffic.js";

const HEADLINE = /^(> )?\*\*leak\*\* \(warning\): `block` .*leak/m;

export function findProblems(work: Work): string[] {
  const { pull } = work;
  const problems = [
    ...openChecks(pull),
    ...(pull.state === "open" ? [...wrongCheck(work), ...wrongComments(work)] : []),
  ];
  return problems.map((problem) => `${pull.repository.name} #${pull.number}: ${problem}`);
}

/** On any head that the pull request ever had. */
function openChecks({ repository, heads, head }: HostedPull): string[] {
  return repository.checkRuns
    .filter(({ head_sha, status }) => heads.includes(head_sha) && status !== "completed")
    .map(({ head_sha }) => `a check is left open on ${head_sha === head ? "its head" : "an earlier head"}`);
}

function wrongCheck({ pull, leaks }: Work): string[] {
  // A check that was cancelled by a closing is replaced on reopening.
  const checks = pull.checks.filter(({ conclusion }) => conclusion !== "cancelled");
  const states = checks.map((run) => run.conclusion ?? run.status).join(", ");
  const count = leaks.filter(Boolean).length;
  const expected = count > 0 ? "neutral" : "success";
  if (states !== expected) return [`its checks are [${states}], not [${expected}]`];
  const listed = checks[0]?.output.summary?.match(/\*\*leak\*\*: `block`/g)?.length ?? 0;
  return listed === count ? [] : [`its check lists ${listed} leaks, not ${count}`];
}

function wrongComments({ pull, leaks }: Work): string[] {
  const commentsOn = leaks.map((_, step) =>
    pull.comments.filter(({ body }) => readMarker(body)?.function === `step_${step}`),
  );
  const strays = pull.comments.length - commentsOn.flat().length;
  const problems = commentsOn.flatMap((comments, step) => {
    const states = comments.map(({ body }) => readMarker(body)?.state).join(", ");
    if (!(leaks[step] ? ["open"] : ["", "mended"]).includes(states)) return `step_${step} has the comments [${states}]`;
    const lacking = comments.flatMap((comment) => lackingParts(comment, step, states === "open"));
    return lacking.length > 0 ? `the comment on step_${step} lacks ${lacking.join(", ")}` : [];
  });
  return strays > 0 ? [...problems, `${strays} comments are about none of its functions`] : problems;
}

function lackingParts(
  { body, path, original_line, original_start_line }: Comment,
  step: number,
  isOpen: boolean,
): string[] {
  const { acquisition, exit } = linesOfStep(step);
  const fix = /^```(?:suggestion|diff)\n([^]*?)^```/m.exec(body)?.[1] ?? "";
  const parts = {
    "its place": path === "steps.c" && (original_start_line ?? original_line) <= exit && exit <= original_line,
    "the headline": HEADLINE.test(body),
    ...(isOpen
      ? {
          "the trace": [acquisition, exit].every((line) => body.includes(`/steps.c#L${line})`)),
          "the evidence": body.includes("/pool.c#L3)"),
          "the fix": new RegExp(`size < ${step + 2}\\)[^]*(pool_free|free)\\(block\\);[^]*return -2;`).test(fix),
        }
      : { "the word that it is mended": body.includes("**Mended.**") }),
  };
  return Object.entries(parts).flatMap(([part, isThere]) => (isThere ? [] : part));
}
