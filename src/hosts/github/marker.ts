/** The hidden first line of each comment: all that Tenure remembers about a finding. docs/operating.md has the format. */
import { z } from "zod";

const MARKER = /^<!-- tenure:v1 (\S+) -->/;

const markerSchema = z.object({
  state: z.enum(["open", "mended", "dismissed"]),
  fingerprint: z.string(),
  rule: z.string(),
  path: z.string(),
  function: z.string(),
  /** The check run that last wrote the comment, or 0 where there was none. */
  run: z.coerce.number(),
});

export type Marker = z.infer<typeof markerSchema>;

export function writeMarker(marker: Marker): string {
  return `<!-- tenure:v1 ${new URLSearchParams({ ...marker, run: String(marker.run) }).toString()} -->`;
}

/** Only the very start of a body counts, so quoted code cannot pass for a marker. */
export function readMarker(body: string): Marker | undefined {
  const fields = new URLSearchParams(MARKER.exec(body)?.[1]);
  return markerSchema.safeParse(Object.fromEntries(fields)).data;
}
