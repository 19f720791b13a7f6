/** What the rules may know of null pointers and extents. */
import type { Overrun } from "../extents/overruns.js";
import type { NullUse } from "../nullness/null-uses.js";

export { overrunsOf, type Overrun } from "../extents/overruns.js";
export type { Tally } from "../extents/accesses.js";
export { suggestsSize } from "../contracts/naming.js";
export { lostNullTests } from "../nullness/lost-tests.js";
export { nullUsesOf, type NullUse } from "../nullness/null-uses.js";

export type Hazard = NullUse | Overrun;
