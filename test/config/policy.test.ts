import { execFileSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import { DEFAULT_SETTINGS } from "../../src/base/core/settings.js";
import { attributeReader } from "../../src/review/config/attributes.js";
import { loadPolicy } from "../../src/review/config/policy.js";
import { Project } from "../cli/project.js";

const reader = (files: Record<string, string>) => (path: string) =>
  path in files ? Buffer.from(files[path]) : undefined;

async function excluded(files: Record<string, string>, paths: string[]) {
  const policy = await loadPolicy(reader(files));
  return paths.filter((path) => policy.whyExcluded(path));
}

test("a repository without a file gets the defaults", async () => {
  expect(await loadPolicy(reader({}))).toMatchObject({ settings: DEFAULT_SETTINGS, problems: [] });
});

test("a file with the other extension is pointed out", async () => {
  const { problems } = await loadPolicy(reader({ ".github/tenure.yaml": "failOn: error" }));
  expect(problems).toEqual([
    { path: ".github/tenure.yaml", line: 1, note: "This file is not read. Rename it to `.github/tenure.yml`." },
  ]);
});

test.each([
  [["tests"], ["tests/a.c", "src/tests/b.c"]],
  [["tests/"], ["tests/a.c", "src/tests/b.c"]],
  [["/tests"], ["tests/a.c"]],
  [["./tests/**"], ["tests/a.c"]],
  [["*.pb.{cc,h}"], ["src/x.pb.cc"]],
  [["src/*.c"], ["src/tests.c"]],
  [
    ["src", "!src/tests/"],
    ["src/tests.c", "src/x.pb.cc", "src/c++ (old)/é.c"],
  ],
  [["c++ (old)"], ["src/c++ (old)/é.c"]],
  [["/", "!"], []],
])("exclude: %j leaves out %j", async (patterns, expected) => {
  const paths = ["tests/a.c", "src/tests/b.c", "src/tests.c", "src/x.pb.cc", "src/c++ (old)/é.c"];
  expect(await excluded({ ".github/tenure.yml": `exclude: ${JSON.stringify(patterns)}` }, paths)).toEqual(expected);
});

test("the usual folders are vendored unless .gitattributes says otherwise", async () => {
  const files = { ".gitattributes": "deps/ours/** -linguist-vendored\r\nextern/** linguist-vendored=false\r\n" };
  const vendored = ["third_party/a.c", "src/3rdParty/a.c", "deps/zlib/a.c"];
  const reviewed = ["deps/ours/a.c", "extern/a.c", "src/vendor.c", "src/vendor_ids/a.c"];
  expect(await excluded(files, [...vendored, ...reviewed])).toEqual(vendored);
});

test("each reason says where the choice was made", async () => {
  const policy = await loadPolicy(
    reader({
      ".github/tenure.yml": "exclude: [a.c]",
      ".gitattributes": "b.c linguist-generated\nc.c linguist-vendored",
    }),
  );
  expect(["a.c", "b.c", "c.c", "vendor/d.c"].map((path) => policy.whyExcluded(path))).toEqual([
    "excluded by `a.c` in .github/tenure.yml",
    "marked `linguist-generated` in .gitattributes",
    "marked `linguist-vendored` in .gitattributes",
    "vendored code, under `vendor/`",
  ]);
});

test("attributes agree with git check-attr", () => {
  const files = {
    ".gitattributes": [
      "\uFEFF*.pb.cc linguist-generated=true",
      "[attr]made -diff linguist-generated",
      "# old.c linguist-generated",
      "/top.c\tlinguist-generated",
      "gen/** text linguist-generated",
      "gen/kept.c !linguist-generated",
      "plain/ linguist-generated",
      "flat/* linguist-generated",
      "**/deep/**/*.h made",
      '"with space.c" linguist-generated',
      "v[!0-4].c linguist-generated",
      "{a,b}.c linguist-generated",
      "c++/(x).c linguist-generated",
    ].join("\n"),
    "gen/ours/.gitattributes": "*.c -linguist-generated\n/table.c linguist-generated\n",
  };
  const paths = [
    ...["a.pb.cc", "x/.y/a.pb.cc", "old.c", "top.c", "x/top.c", "gen/a.c", "gen/x/a.c", "x/gen/a.c", "gen/kept.c"],
    ...["plain/a.c", "flat/a.c", "flat/x/a.c", "deep/a.h", "x/deep/y/a.h", "with space.c", "v3.c", "v7.c", "a.c"],
    ...["{a,b}.c", "c++/(x).c", "gen/ours/a.c", "gen/ours/a.h", "gen/ours/table.c", "gen/ours/x/table.c"],
  ];
  const { root } = new Project(files);
  const answers = execFileSync("git", ["check-attr", "linguist-generated", "--", ...paths], { cwd: root }).toString();
  const byGit = answers.split("\n").flatMap((line) => /^(.*): linguist-generated: (?:set|true)$/.exec(line)?.[1] ?? []);
  const attributesOf = attributeReader(reader(files));
  expect(byGit).toHaveLength(14);
  expect(paths.filter((path) => attributesOf(path)["linguist-generated"])).toEqual(byGit);
});
