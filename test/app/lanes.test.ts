import { expect, test } from "@jest/globals";
import { Lanes } from "../../src/hosts/github/analysis-lanes.js";

/** Starts a job that runs until it is told to finish. */
function start(lanes: Lanes<string>, repository: string) {
  let finish!: () => void;
  let done!: Promise<void>;
  const lane = new Promise<string>((started) => {
    done = lanes.run(repository, (given) => new Promise<void>((resolve) => ((finish = resolve), started(given))));
  });
  return { lane, finish: () => (finish(), done) };
}

const laneFor = (lanes: Lanes<string>, repository: string) => lanes.run(repository, async (lane) => lane);

test("a job goes where its repository went last, and a new repository to the lane that was idle longest", async () => {
  const lanes = new Lanes(["a", "b", "c"]);
  const taken: string[] = [];
  for (const repository of ["x", "y", "x", "x", "z", "y", "w"]) taken.push(await laneFor(lanes, repository));
  expect(taken).toEqual(["a", "b", "a", "a", "c", "b", "a"]);
});

test("a job takes another lane rather than wait for its own, and waits only when all are busy", async () => {
  const lanes = new Lanes(["a", "b"]);
  const [first, second, third] = [start(lanes, "x"), start(lanes, "x"), start(lanes, "x")];
  expect([await first.lane, await second.lane]).toEqual(["a", "b"]);
  await first.finish();
  expect(await third.lane).toBe("a");
  await Promise.all([second.finish(), third.finish()]);
});

test("a job that fails frees its lane", async () => {
  const lanes = new Lanes(["a"]);
  await expect(lanes.run("x", () => Promise.reject(new Error("crashed")))).rejects.toThrow("crashed");
  expect(await laneFor(lanes, "y")).toBe("a");
});
