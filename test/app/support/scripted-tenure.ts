/** The real server, worker and Action, with the scripted analysis in place of the real one. */
import { fileURLToPath } from "node:url";
import { runAction } from "../../../src/hosts/action/action.js";

const script = fileURLToPath(new URL("./scripted-analysis.js", import.meta.url));
const role = process.argv[2];

if (role === "serve") await (await import("../../../src/hosts/app/serve.js")).serveWith(script);
if (role === "worker") await (await import("../../../src/hosts/app/worker.js")).workWith(script);
if (role === "action") process.exitCode = await runAction(script);
