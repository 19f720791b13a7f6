import { z } from "zod";
import { DEFAULT_SETTINGS } from "../../base/core/settings.js";
import { RULE_IDS, RULES } from "../../rules/list.js";
import { functionModelSchema } from "./model-schema.js";

// GitHub times out on reviews with many more comments than this.
const MAX_COMMENTS_LIMIT = 50;

const level = z.enum(["off", "note", "warning", "error"]);

const pattern = z
  .string()
  .min(1)
  .max(1024)
  .refine((text) => !text.includes("\uFFFD"), "holds bytes that are not UTF-8. Save the file as UTF-8")
  .refine((text) => !/\\[\w*]/.test(text), "has a backslash. Separate folders with `/`");

const macroName = z.string().regex(/^[A-Za-z_]\w*$/, "is not a macro's name");
const macroValue = z
  .union([z.string(), z.number(), z.boolean()], "must be text, a number, `true` or `false`")
  .transform((value) => (value === false ? false : value === true ? "1" : String(value)));

export const settingsSchema = z
  .strictObject({
    exclude: z
      .array(pattern)
      .describe("Paths that get no findings, written as in .gitignore. They still supply definitions."),
    rules: z
      .strictObject(Object.fromEntries(RULE_IDS.map((id) => [id, level.describe(RULES[id].summary)])))
      .partial()
      .describe("A level for each rule."),
    failOn: z
      .enum(["never", "warning", "error"])
      .meta({ description: "The lowest level that fails the check run.", default: DEFAULT_SETTINGS.failOn }),
    maxComments: z.int().min(0).max(MAX_COMMENTS_LIMIT).meta({
      description: "The most inline comments in one review. The check run lists the rest.",
      default: DEFAULT_SETTINGS.maxComments,
    }),
    reviewDrafts: z
      .boolean()
      .meta({ description: "Whether draft pull requests are reviewed.", default: DEFAULT_SETTINGS.reviewDrafts }),
    defines: z
      .record(macroName, macroValue)
      .describe("Macros for #if: a value, true for 1, or false for one that is never defined."),
    functions: z
      .array(functionModelSchema)
      .describe("The project's own allocators, releasers and sinks. They win over inference."),
    owners: z.array(z.string().min(1)).describe("Class templates that own a pointer as std::unique_ptr does."),
  })
  .partial()
  .meta({ title: "Tenure configuration", description: "The contents of .github/tenure.yml." });

/** What schema/tenure.schema.json publishes. Draft 7 is the newest that every editor reads. */
export function settingsJsonSchema(): z.core.JSONSchema.JSONSchema {
  return z.toJSONSchema(settingsSchema, { io: "input", target: "draft-7" });
}
