import workerpool from "workerpool";
import { loadParser } from "../../src/frontend/syntax/parser-runtime.js";
import { exercise } from "./exercise.js";

await loadParser();
workerpool.worker({ exercise });
