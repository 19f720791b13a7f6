import { askGit, foundNothing, git } from "../../base/git/run.js";

/** Where each kind of host shows a commit. An unknown host gets no links, since a guess would mostly be dead. */
const COMMIT_PATHS: [RegExp, string][] = [
  [/(^|\.)gitlab\b|^(salsa\.debian|invent\.kde|code\.videolan)\.org$/, "/-/commit/"],
  [/(^|\.)(github|gitea|forgejo)\b|^(codeberg\.org|git\.sr\.ht)$/, "/commit/"],
  [/^bitbucket\.org$/, "/commits/"],
  [/\.googlesource\.com$/, "/+/"],
];

/** What a commit's id is appended to, going by `origin` or else the first remote. */
export function findCommitUrl(repo: string): string | null {
  const remotes = git(repo, ["remote"]).toString().split("\n");
  const remote = remotes.includes("origin") ? "origin" : remotes[0];
  return commitUrlOf((remote && askGit(repo, ["config", `remote.${remote}.url`], foundNothing)) || "");
}

/** A name and a password in the remote's address stay out: the page is made to be passed around. */
export function commitUrlOf(remote: string): string | null {
  const url = URL.parse(remote.includes("://") ? remote : `ssh://${remote.replace(/:\/?/, "/")}`);
  // A name without a dot is an alias in the user's ssh settings.
  const path = url?.hostname.includes(".") && COMMIT_PATHS.find(([host]) => host.test(url.hostname))?.[1];
  if (!url || !path) return null;
  const origin = /^https?:$/.test(url.protocol) ? url.origin : `https://${url.hostname.replace(/^ssh\./, "")}`;
  return `${origin}${url.pathname.replace(/(\.git)?\/*$/, "")}${path}`;
}
