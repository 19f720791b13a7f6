import { builtAnalysisScript } from "../github/analysis-pool.js";
import { runAction } from "./action.js";

process.exitCode = await runAction(builtAnalysisScript());
