import { createRequire } from "node:module";

// By the package's own name, which resolves the same from the source and from the bundle.
export const VERSION = (createRequire(import.meta.url)("tenure/package.json") as { version: string }).version;
