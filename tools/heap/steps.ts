/** Nested statements that keep every held object alive, and release each one that they allocate. */
import { allocate, dispose, leave, release, use, type Held } from "./actions.js";
import { end } from "./endings.js";
import { ITEM, loop, when, type Statement } from "./program.js";
import type { Writer } from "./writer.js";

type Step = (w: Writer, held: Held[], depth: number) => Statement[];

/** The driver's `count` goes up to this. */
export const MAX_COUNT = 3;

/** `depth` is how many levels may still be nested inside. */
const block: Step = (w, held, depth) => {
  const flat = [using, using, exiting, growing, replacing];
  const steps = depth > 0 ? [...flat, holding, holding, holding, branching, looping, filling, listing] : flat;
  return Array.from({ length: w.oneOf(1, 1, 2) }, () => w.oneOf(...steps)(w, held, depth - 1)).flat();
};

export const holding: Step = (w, held, depth) => {
  const parent = held.at(-1)?.place;
  const place = w.newPlace(parent?.isOutside || parent?.parent ? undefined : parent);
  const { code, isCall } = allocate(w, place, () => leave(w, held));
  const object = { place, isFromCall: isCall };
  const start = !place.isOutside
    ? code
    : w.chance(0.5)
      ? [when(`!${place.text}`, code)]
      : [...dispose(w, place), ...code];
  return [...start, ...block(w, [...held, object], depth), ...end(w, object, held)];
};

const using: Step = (w, held) => use(w, w.oneOf(...held).place).code;
const exiting: Step = (w, held) => [when(w.condition(), leave(w, held))];
const looping: Step = (w, held, depth) => [loop(w.counting(), block(w, held, Math.min(depth, 0)))];
const branching: Step = (w, held, depth) => [
  when(w.condition(), block(w, held, depth), w.chance(0.5) ? block(w, held, depth) : []),
];

/** Reallocates an object while a cursor points into it. */
const growing: Step = (w, held) => {
  const { place } = w.oneOf(...held);
  const resized = (pointer: string): string => `${w.cast(ITEM)}realloc(${pointer}, 4 * sizeof(struct $item))`;
  const growth = (slot: string, bigger: string, failure: Statement[]): Statement[] => [
    `${bigger} = ${resized(slot)};`,
    when(`!${bigger}`, failure),
    `${slot} = ${bigger};`,
  ];
  const locals = [{ type: ITEM, name: "bigger" }];
  const always = (slot: string): Statement[] => growth(slot, "bigger", ["abort();"]);
  const ifFull = (slot: string): Statement[] => [when("$ask()", growth(slot, "bigger", ["return -1;"])), "return 0;"];
  const isCall = w.chance(0.6);
  const code = !isCall
    ? growth(place.text, w.local("bigger"), leave(w, held))
    : w.chance(0.5)
      ? [`${w.callOn(place, { verb: "grow", locals, body: always })};`]
      : [when(`${w.callOn(place, { verb: "reserve", returns: "int", locals, body: ifFull })} < 0`, leave(w, held))];
  const cursor = w.local("cursor");
  const aim = `${cursor} = ${w.oneOf(place.text, `${place.text} + 1`, `&${place.text}[1]`)};`;
  const late = use(w, { text: cursor });
  const reload = w.unless([aim], ["cursor kept across a reallocation", isCall || late.isCall, []]);
  return [aim, `${cursor}->value = 3;`, ...code, ...reload, ...late.code];
};

/** Puts a new object in the place of the youngest, which has no child. */
const replacing: Step = (w, held) => {
  const { place, isFromCall } = held.at(-1)!;
  const next = w.newLocalPlace();
  const made = allocate(w, next, () => leave(w, held));
  const [freed, old] = [release(w, place), w.local("old")];
  const late = use(w, { text: old });
  const swap = [`${place.text} = ${next.text};`, `${next.text} = NULL;`];
  return [
    ...made.code,
    `${old} = ${place.text};`,
    ...w.unless(
      [...late.code, ...freed.code, ...swap],
      ["overwritten without a release", isFromCall, swap],
      ["old object used after its replacement", freed.isCall || late.isCall, [...freed.code, ...swap, ...late.code]],
    ),
  ];
};

/** Fills an array in one loop, and empties it in another. */
const filling: Step = (w) => {
  const [array, counter] = [w.local("row", ITEM, MAX_COUNT), w.local("i", "int")];
  const place = { text: `${array}[${counter}]` };
  const made = allocate(w, place, () => ["abort();"]);
  const [freed, used] = [release(w, place), use(w, place)];
  const each = (...body: Statement[]): Statement => loop(w.counting(counter), body);
  const crossesCall = freed.isCall || used.isCall;
  return [
    each(...made.code),
    ...w.unless(
      [each(...used.code, ...freed.code)],
      ["elements never released", made.isCall, [each(...used.code)]],
      ["element used after its release", crossesCall, [each(...freed.code, ...used.code)]],
      ["elements used in a later loop", crossesCall, [each(...freed.code), each(...used.code)]],
    ),
  ];
};

/** Builds a list in one loop, and takes it apart in another. */
const listing: Step = (w) => {
  const [head, node] = [w.local("first"), w.local("node")];
  const made = allocate(w, { text: node }, () => ["abort();"]);
  const freed = release(w, { text: node });
  const advance = `${head} = ${node}->child;`;
  const turn = w.unless(
    [advance, ...freed.code],
    ["link read from a freed node", freed.isCall, [...freed.code, advance]],
  );
  return [
    loop(w.counting(), [...made.code, `${node}->child = ${head};`, `${head} = ${node};`]),
    loop(`while (${head})`, [`${node} = ${head};`, ...turn]),
  ];
};
