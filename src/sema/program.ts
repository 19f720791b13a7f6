import type { Settings } from "../core/settings.js";
import type { CodeIndex } from "../index/code-index.js";
import { ModelCatalog } from "../models/catalog.js";
import { Callees } from "./callees.js";
import { FrontEnd } from "./front-end.js";
import { Globals } from "./globals.js";
import { Includes } from "./includes.js";
import { Types } from "./types.js";

/** One revision of a repository: its names and their meanings, each worked out when first asked for. */
export class Program {
  readonly models: ModelCatalog;
  readonly includes: Includes;
  readonly frontEnd: FrontEnd;
  readonly types: Types;
  readonly callees = new Callees(this);
  readonly globals = new Globals(this);

  constructor(
    readonly index: CodeIndex,
    readonly settings: Settings,
  ) {
    this.models = new ModelCatalog(settings.functions);
    this.includes = new Includes(index);
    this.frontEnd = new FrontEnd(
      index,
      this.includes,
      settings,
      (name) => this.models.find(name) !== undefined && !this.models.yields(name),
    );
    this.types = new Types(index, this.includes, this.frontEnd, settings.owners);
  }
}
