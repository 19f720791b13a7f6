import { closeSync, openSync, readSync } from "node:fs";
import { UsageError } from "../../base/core/errors.js";

const CAUSES: Partial<Record<string, string>> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

/** Reads a file that a flag names, which may be a pipe or a device. It stops one byte past `maxBytes`. */
export function readNamedFile(flag: string, path: string, maxBytes: number): Buffer {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    const bytes = Buffer.allocUnsafe(maxBytes + 1);
    let length = 0;
    for (let read = 1; read > 0 && length < bytes.length; length += read)
      read = readSync(descriptor, bytes, length, bytes.length - length, null);
    return bytes.subarray(0, length);
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw new UsageError(`cannot read ${path}, which ${flag} names: ${CAUSES[code] ?? message}`);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
