/** The GitHub Action: the App's review, run inside a workflow. The job itself is the check. */
import { appendFile, mkdtemp, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { UsageError } from "../../base/core/errors.js";
import { AnalysisPool, LIMIT_KEYS } from "../github/analysis-pool.js";
import { createClient, statusOf } from "../github/client.js";
import type { Standing } from "../github/plan.js";
import { publishComments, readStanding } from "../github/publish.js";
import {
  hasMoved,
  type Inquiry,
  isWaitingDraft,
  readChange,
  readPullRequest,
  readQueueBranch,
  type Repository,
} from "../github/repository.js";
import { fetchSource } from "../github/source.js";
import { type Conversation, readOpenFindings } from "../github/threads.js";
import { type Analysis, judge, notReviewed, type Verdict } from "../github/verdict.js";
import { formatAnnotations } from "../report/annotations.js";

const environmentSchema = z.object({
  TENURE_TOKEN: z.string().min(1),
  TENURE_LOGIN: z.string().min(1),
  GITHUB_API_URL: z.url(),
  GITHUB_SERVER_URL: z.url(),
  GITHUB_REPOSITORY: z.string(),
  GITHUB_EVENT_PATH: z.string(),
  GITHUB_STEP_SUMMARY: z.string(),
  RUNNER_TEMP: z.string(),
  ...LIMIT_KEYS,
});

const eventSchema = z.object({
  pull_request: z.object({ number: z.int() }).optional(),
  merge_group: z.object({ head_sha: z.string(), base_sha: z.string(), head_ref: z.string() }).optional(),
});

type Environment = z.infer<typeof environmentSchema>;
type Analyse = (change: Inquiry) => Promise<Analysis>;

interface Reviewed {
  analysis: Analysis;
  standing: Standing;
}

/** Returns the step's exit code: 1 if the findings fail the check, 2 if there was no review. */
export async function runAction(analysisScript: string): Promise<number> {
  const { data: env, error } = environmentSchema.safeParse(process.env);
  if (!env)
    return fail(
      `${error.issues.map(({ path }) => path.join()).join(", ")} is missing or malformed. Check the step's \`with\` and \`env\`.`,
    );
  try {
    const repository = openRepository(env);
    const reviewed = await review(env, repository, (change) => analyse(env, repository, change, analysisScript));
    if (!reviewed) return 0;
    const { analysis, standing } = reviewed;
    const verdict = judge(analysis, standing);
    const { report } = analysis;
    const isAllSaid = standing.unsaid.length === 0 && report.configurationProblems.length === 0;
    process.stdout.write(
      isAllSaid ? `${verdict.title}\n` : formatAnnotations({ ...report, findings: standing.unsaid }),
    );
    await writeSummary(env, verdict);
    return verdict.conclusion === "failure" ? 1 : 0;
  } catch (failure) {
    const { message } = failure as Error;
    await writeSummary(env, notReviewed(message));
    return fail(message);
  }
}

async function review(env: Environment, repository: Repository, analyse: Analyse): Promise<Reviewed | undefined> {
  const event = eventSchema.parse(JSON.parse(await readFile(env.GITHUB_EVENT_PATH, "utf8")));
  const conversation = (number: number): Conversation => ({ repository, number, login: env.TENURE_LOGIN });
  if (event.pull_request) return reviewPull(conversation(event.pull_request.number), analyse);
  if (!event.merge_group)
    throw new UsageError(
      "the workflow's event has neither a pull request nor a merge group. Run it on pull_request, pull_request_target or merge_group.",
    );

  const { base_sha: base, head_sha: head, head_ref: ref } = event.merge_group;
  const analysis = await analyse({ base, head });
  const standing = await readStanding(conversation(readQueueBranch(ref)?.number ?? 0), analysis.report);
  return { analysis, standing };
}

async function reviewPull(conversation: Conversation, analyse: Analyse): Promise<Reviewed | undefined> {
  const { repository, number } = conversation;
  const pull = await readPullRequest(repository, number);
  const change = pull.open ? await readChange(repository, pull) : undefined;
  if (!change || (await isWaitingDraft(repository, pull, change))) {
    process.stdout.write(`Nothing to review: the pull request is ${change ? "a draft" : "closed"}.\n`);
    return undefined;
  }
  const analysis = await analyse({ ...change, earlier: await readOpenFindings(conversation) });
  const { report, settings, fates } = analysis;
  try {
    // After a push, the workflow run for that push has the word.
    if (!(await hasMoved(repository, pull))) {
      const options = { report, fates, head: change.head, files: analysis.files, run: 0 };
      const standing = await publishComments(conversation, { ...options, maxComments: settings.maxComments });
      return { analysis, standing };
    }
  } catch (error) {
    if (statusOf(error) !== 403) throw error;
    process.stdout.write("The token cannot write, as on a pull request from a fork. The job summary has the review.\n");
  }
  return { analysis, standing: await readStanding(conversation, report) };
}

function openRepository(env: Environment): Repository {
  const [owner = "", repo = ""] = env.GITHUB_REPOSITORY.split("/");
  const token = (): Promise<string> => Promise.resolve(env.TENURE_TOKEN);
  const client = createClient({ apiUrl: env.GITHUB_API_URL, token, retryMs: 1000 });
  return { ...client, serverUrl: env.GITHUB_SERVER_URL, name: { owner, repo } };
}

/** The source is fetched anew, so a shallow checkout, or none, makes no difference. */
async function analyse(env: Environment, repository: Repository, change: Inquiry, script: string): Promise<Analysis> {
  const folder = await mkdtemp(join(env.RUNNER_TEMP, "tenure-"));
  const pool = new AnalysisPool(script, 1, { seconds: env.TENURE_REVIEW_SECONDS, megabytes: env.TENURE_REVIEW_MB });
  try {
    const { options, ...provenance } = await fetchSource(repository, change, folder);
    return { ...(await pool.review(options)), ...provenance };
  } finally {
    await pool.close();
    // Windows keeps a file while a process that is ending has it open. The runner clears the folder anyway.
    await rm(folder, { recursive: true, force: true, maxRetries: 5 }).catch(() => undefined);
  }
}

function writeSummary(env: Environment, { title, summary, text = "" }: Verdict): Promise<void> {
  return appendFile(env.GITHUB_STEP_SUMMARY, `## Tenure: ${title}\n\n${summary}\n\n${text}\n`);
}

function fail(reason: string): number {
  // A line break would let the rest pass for a workflow command.
  process.stdout.write(`::error::Tenure could not review this change: ${reason.replace(/[\r\n%]+/g, " ")}\n`);
  return 2;
}
