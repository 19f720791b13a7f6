/** The spellings of what a program does to one object: allocate it, use it, release it. */
import { ITEM, when, type Statement } from "./program.js";
import type { Place, Writer } from "./writer.js";

export interface Action {
  code: Statement[];
  isCall: boolean;
}

/** A live object that the function answers for. */
export interface Held {
  place: Place;
  isFromCall: boolean;
}

const direct = (...code: Statement[]): Action => ({ code, isCall: false });
const called = (...code: Statement[]): Action => ({ code, isCall: true });

/** `failure` leaves the function. */
export function allocate(w: Writer, place: Place, failure: () => Statement[]): Action {
  const { text } = place;
  const locals = [{ type: ITEM, name: "made" }];
  const making = (onFailure: string): Statement[] => [`made = ${w.allocation()};`, when("!made", [onFailure])];
  const maker = (onFailure: string): string =>
    w.call(
      { parameters: [], args: [], text: "" },
      { verb: "make", returns: ITEM, locals, body: () => [...making(onFailure), "made->value = 1;", "return made;"] },
    );
  const filling = (body: (slot: string) => Statement[]): Action =>
    called(when(`${w.callOn(place, { verb: "fill", returns: "int", locals, body })} != 0`, failure()));
  return w.oneOf(
    () => direct(`${text} = ${w.allocation()};`, when(`!${text}`, failure())),
    () => direct(`${text} = ${w.allocation()};`, when(`${text} == NULL`, failure())),
    () => direct(when(`!(${text} = ${w.allocation()})`, failure())),
    () => called(`${text} = ${maker("return NULL;")};`, when(`!${text}`, failure())),
    () => called(`${text} = ${maker("abort();")};`),
    () => filling((slot) => [...making("return -1;"), `${slot} = made;`, "return 0;"]),
    () => filling((slot) => [`${slot} = ${w.allocation()};`, `return ${slot} ? 0 : -1;`]),
  )();
}

export function use(w: Writer, place: Place): Action {
  const { text } = place;
  const reader = { verb: "read", returns: "int", body: (item: string) => [`return ${item}->value;`] };
  const writer = { verb: "touch", body: (item: string) => [when(item, [`${item}->value = 2;`])] };
  return w.oneOf(
    () => direct(`sum += ${text}->value;`),
    () => direct(`${text}[0].value = sum;`),
    () => direct(`memset(&${text}->value, 0, sizeof(int));`),
    () => called(`sum += ${w.callWith(text, reader)};`),
    () => called(`sum += ${w.callOn(place, reader)};`),
    () => called(`${w.callOn(place, writer)};`),
  )();
}

/** The place keeps the freed pointer. */
export function release(w: Writer, place: Place): Action {
  const { text } = place;
  const freeing = (item: string): Statement[] => [`free(${item});`];
  return w.oneOf(
    () => direct(...freeing(text)),
    () => direct(when(text, freeing(text))),
    () => {
      const old = w.local("old");
      return direct(`${old} = ${text};`, ...freeing(old));
    },
    () => called(`${w.callWith(text, { verb: "free", body: freeing })};`),
    () =>
      called(
        `${w.callWith(text, { verb: "end", body: (item) => [when(`!${item}`, ["return;"]), ...freeing(item)] })};`,
      ),
    () => called(`${w.callOn(place, { verb: "drop", body: freeing })};`),
  )();
}

/** Empties a place whose object has gone, if anything may look at it again. */
export function forget(w: Writer, { text, isOutside }: Place): Statement[] {
  return isOutside || w.hasCleanupLabel || w.chance(0.3) ? [`${text} = NULL;`] : [];
}

export function dispose(w: Writer, place: Place): Statement[] {
  const body = (slot: string): Statement[] => [`free(${slot});`, `${slot} = NULL;`];
  return w.chance(0.2)
    ? [`${w.callOn(place, { verb: "clear", body })};`]
    : [...release(w, place).code, ...forget(w, place)];
}

/** Leaves the function early. What the caller keeps stays with it. */
export function leave(w: Writer, held: Held[]): Statement[] {
  const own = held.filter(({ place }) => !place.isOutside).reverse();
  const [last] = own;
  if (w.hasCleanupLabel) return ["goto out;"];
  const releases = own.map(({ place }) => release(w, place).code);
  return [
    ...w.unless(releases[0] ?? [], !!last && ["exit skips a release", last.isFromCall, []]),
    ...releases.slice(1).flat(),
    "return -1;",
  ];
}

/** What stands below the clean-up label. */
export function cleanUp(w: Writer): Statement[] {
  return w.ownPlaces.toReversed().flatMap((place) => {
    const { code } = release(w, place);
    return place.parent ? [when(place.parent.text, code)] : code;
  });
}
