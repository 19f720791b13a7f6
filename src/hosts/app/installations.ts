/** Signs in as the App, and as each of its installations. Tokens live only in this process's memory. */
import { createAppAuth } from "@octokit/auth-app";
import { type Client, createClient, type TokenSource } from "../github/client.js";
import type { Repository } from "../github/repository.js";
import type { Config, Credentials } from "./config.js";
import type { Origin } from "./job.js";

export class Installations {
  readonly app: Client;
  readonly appId: number;
  private readonly auth: ReturnType<typeof createAppAuth>;
  private readonly clients = new Map<number, Client>();
  private slug?: string;

  constructor(
    private readonly config: Config,
    credentials: Credentials,
    private readonly onRequest: () => void,
  ) {
    this.appId = credentials.appId;
    this.app = this.createClient(async () => (await this.auth({ type: "app" })).token, true);
    this.auth = createAppAuth({ ...credentials, request: this.app.octokit.request });
  }

  /** One client for each installation, since each has its own rate limit. */
  client(installationId: number): Client {
    const token: TokenSource = async (refresh) =>
      (await this.auth({ type: "installation", installationId, refresh })).token;
    const client = this.clients.get(installationId) ?? this.createClient(token, false);
    this.clients.set(installationId, client);
    return client;
  }

  repository({ installation, repository: { owner, repo } }: Origin): Repository {
    return { ...this.client(installation), serverUrl: this.config.serverUrl, name: { owner, repo } };
  }

  /** The login that the App's comments appear under. */
  async login(): Promise<string> {
    this.slug ??= (await this.app.octokit.apps.getAuthenticated()).data?.slug;
    if (!this.slug) throw new Error("GitHub did not name this App");
    return `${this.slug}[bot]`;
  }

  private createClient(token: TokenSource, repeatsPosts: boolean): Client {
    const { apiUrl, retryMs } = this.config;
    return createClient({ apiUrl, token, retryMs, repeatsPosts, onRequest: this.onRequest });
  }
}
