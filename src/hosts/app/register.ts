/**
 * Registers the App through GitHub's manifest flow. Probot's own setup is not used: it looks for app.yml in
 * the current folder, opens a webhook proxy unasked, and lets any caller write `.env`.
 */
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmod, appendFile, readFile } from "node:fs/promises";
import type { ServerResponse } from "node:http";
import { Octokit } from "@octokit/rest";
import { escape } from "html-escaper";
import { parse } from "yaml";
import { proxyOptions } from "../github/proxy.js";
import { type Config, ENV_FILE } from "./config.js";
import { listen, reply, type Route, WEBHOOK_PATH } from "./http.js";
import type { Logger } from "./log.js";

/** Resolves once the App's credentials are in `.env` and the port is free again. */
export async function register(config: Config, log: Logger): Promise<void> {
  const manifest = parse(await readFile(new URL("../app.yml", import.meta.url), "utf8")) as object;
  // Only the person who can read this process's output may register it.
  const state = randomUUID();
  const guarded =
    (route: Route): Route =>
    (request, response, url) =>
      url.searchParams.get("state") === state
        ? route(request, response, url)
        : reply(response, 403, "Tenure is not registered yet. Open the address that `tenure serve` printed.");

  const confirm: Route = (request, response, { searchParams }) => {
    const webhook = URL.parse(searchParams.get("webhook") ?? "");
    if (!webhook) return reply(response, 400, "The webhook address is not a URL.");
    if (webhook.pathname === "/") webhook.pathname = WEBHOOK_PATH;
    const organisation = searchParams.get("organisation");
    const account = organisation ? `/organizations/${encodeURIComponent(organisation)}` : "";
    const protocol = request.headers["x-forwarded-proto"] === "https" ? "https" : "http";
    const completed = {
      url: webhook.origin,
      ...manifest,
      hook_attributes: { url: webhook.href },
      redirect_url: `${protocol}://${request.headers.host}/register/done`,
    };
    const action = `${config.serverUrl}${account}/settings/apps/new?state=${state}`;
    return showPage(response, confirmationForm(action, completed, webhook.href));
  };

  const complete: Route = async (_, response, { searchParams }) => {
    const appUrl = await saveCredentials(config, searchParams.get("code") ?? "");
    response.writeHead(302, { location: `${appUrl}/installations/new` }).end(() => {
      server.close();
      server.closeAllConnections();
    });
  };

  const { server, url } = await listen(config, log, {
    "GET /": guarded((_, response) => showPage(response, addressForm(state))),
    "GET /register": guarded(confirm),
    "GET /register/done": guarded(complete),
  });
  process.stderr.write(`Tenure is not registered as a GitHub App yet. To register it, open\n${url}/?state=${state}\n`);
  await once(server, "close");
}

/** Returns the App's page on GitHub. */
async function saveCredentials({ apiUrl }: Config, code: string): Promise<string> {
  // GitHub hands out the key only once, so the file must be known to be writable first.
  await appendFile(ENV_FILE, "");
  await chmod(ENV_FILE, 0o600);
  const octokit = new Octokit({ baseUrl: apiUrl, request: proxyOptions(apiUrl) });
  const { data } = await octokit.apps.createFromManifest({ code });
  const key = data.pem.replaceAll("\n", "\\n");
  await appendFile(ENV_FILE, `\nAPP_ID=${data.id}\nPRIVATE_KEY="${key}"\nWEBHOOK_SECRET=${data.webhook_secret}\n`);
  return data.html_url;
}

function addressForm(state: string): string {
  return `<form action="/register">
  <input type="hidden" name="state" value="${state}">
  <p><label>The address at which GitHub can reach this server<br>
    <input name="webhook" type="url" size="50" placeholder="https://tenure.example.com" required></label></p>
  <p><label>The organisation that will own the App (empty for your own account)<br>
    <input name="organisation" size="50"></label></p>
  <button>Continue</button>
</form>`;
}

function confirmationForm(action: string, manifest: object, webhook: string): string {
  return `<form method="post" action="${escape(action)}">
  <input type="hidden" name="manifest" value="${escape(JSON.stringify(manifest))}">
  <p>GitHub will send events to <code>${escape(webhook)}</code>. The App's key will be saved in <code>.env</code>.</p>
  <button>Create the App on GitHub</button>
</form>`;
}

function showPage(response: ServerResponse, form: string): void {
  const page = `<!doctype html>
<html lang="en">
<title>Register Tenure</title>
<body style="font: 16px/1.5 system-ui; max-width: 40em; margin: 3em auto">
<h1>Register Tenure</h1>
${form}`;
  reply(response, 200, page, "text/html; charset=utf-8");
}
