/** Each function has a dangling reference whose obvious fix would not compile, or would change something else too. */
import { expect, test } from "@jest/globals";
import { folderOf } from "../analysis/scratch.js";
import { checkFolder, reviewWorkTree } from "./support.js";

test("a capture is not put back without the local that it names", async () => {
  const upload = (
    declaration: string,
    captures: string,
  ): string => `struct Upload : std::enable_shared_from_this<Upload> {
  void Retry(Loop& loop) {
${declaration}    tries_++;
    Log(tries_);
    Log(tries_ + 1);
    loop.Post([${captures}] { tries_--; });
  }
  int tries_;
};
`;
  const base = upload("    auto self = shared_from_this();\n", "this, self");
  const { findings } = (await reviewWorkTree({ "a.cc": base }, { "a.cc": upload("", "this") })).report;
  expect(findings.map(({ rule, fix }) => [rule, fix])).toEqual([["dangling-scope", null]]);
});

test("a temporary that holds a lock is not given a name", async () => {
  const source = `struct Locked {
  const char* text() const { return text_.c_str(); }
  std::unique_lock<std::mutex> lock_;
  std::string text_;
};
Locked Open();
char First() {
  auto text = Open().text();
  return *text;
}
`;
  const { findings } = (await checkFolder(folderOf({ "a.cc": source }))).report;
  expect(findings.map(({ rule, fix }) => [rule, fix])).toEqual([["dangling-temporary", null]]);
});
