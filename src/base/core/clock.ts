/** Milliseconds since the process started. The first use of `performance` would load a dozen of Node's modules. */
export function now(): number {
  return process.uptime() * 1000;
}
