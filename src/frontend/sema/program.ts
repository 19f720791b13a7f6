import type { Settings } from "../../base/core/settings.js";
import { Reader } from "../../queries/reader.js";
import type { Store } from "../../queries/store.js";
import type { CodeIndex } from "../index/code-index.js";
import { Callees } from "./callees.js";
import { FrontEnd } from "./front-end.js";
import { Globals } from "./globals.js";
import { Includes } from "./includes.js";
import type { Models } from "./models.js";
import { RecordedIndex } from "./recorded-index.js";
import { Types } from "./types.js";

/** One revision of a repository: its names and their meanings. Its parts keep nothing; the store does. */
export class Program {
  readonly reader: Reader;
  readonly settings: Settings;
  readonly index: RecordedIndex;
  readonly frontEnd: FrontEnd;
  readonly includes = new Includes(this);
  readonly types = new Types(this);
  readonly callees = new Callees(this);
  readonly globals = new Globals(this);

  constructor(
    index: CodeIndex,
    store: Store,
    readonly models: Models,
    readonly onBusy?: () => void,
  ) {
    this.reader = new Reader(store, this);
    this.settings = store.settings;
    this.index = new RecordedIndex(this, index);
    this.frontEnd = new FrontEnd(this);
  }
}
