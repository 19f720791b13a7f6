// For the tests that use the front end without a session, which would load it.
import { loadParser } from "../../src/frontend/syntax/parser-runtime.js";

await loadParser();
