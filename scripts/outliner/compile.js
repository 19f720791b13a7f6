// Compiles src/index/outliner to WebAssembly with AssemblyScript.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import asc from "assemblyscript/asc";

/** Every number in the outliner is a 32-bit integer, and AssemblyScript names a file without its extension. */
function asAssemblyScript(source) {
  return source.replaceAll(/\bnumber\b/g, "i32").replaceAll('.js";', '";');
}

export async function compileOutliner() {
  let binary;
  const options = "-O3 --runtime minimal --uncheckedBehavior always --noAssert --use abort= --use Math=IntegerMath";
  const { error, stderr } = await asc.main(["scripts/outliner/module.ts", "-o", "out.wasm", ...options.split(" ")], {
    readFile: (name, folder) =>
      name.endsWith(".ts") ? asAssemblyScript(readFileSync(join(folder, name), "utf8")) : null,
    writeFile: (_, contents) => void (binary = contents),
  });
  if (error) throw new Error(stderr.toString() || error.message);
  return binary;
}
