// Puts each grammar's WebAssembly into node_modules. The grammars are no ordinary dependencies: their install scripts
// call a compiler wherever their native binary does not load, and npm can skip scripts only for a whole project.
import { execSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";

const PINS = "scripts/grammars";

const manifestIn = (folder) => JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));

function isInstalled([name, version]) {
  return existsSync(`node_modules/${name}/${name}.wasm`) && manifestIn(`node_modules/${name}`).version === version;
}

/** Returns the names of the grammars' packages. */
export function installGrammars() {
  const pins = manifestIn(PINS).dependencies;
  const names = Object.keys(pins);
  if (Object.entries(pins).every(isInstalled)) return names;
  // The npm that runs this script hands its own flags down, as `npm install --global` and `npm pack --dry-run` do.
  const flags = "--prefix=. --global=false --location=project --dry-run=false --no-audit --no-fund --loglevel=error";
  execSync(`npm ci --ignore-scripts ${flags}`, { cwd: PINS, stdio: ["ignore", "ignore", "inherit"] });
  for (const name of names) {
    mkdirSync(`node_modules/${name}`, { recursive: true });
    for (const file of ["package.json", "LICENSE", `${name}.wasm`])
      cpSync(`${PINS}/node_modules/${name}/${file}`, `node_modules/${name}/${file}`);
  }
  rmSync(`${PINS}/node_modules`, { recursive: true });
  return names;
}
