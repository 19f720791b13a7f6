/** The ways in which an object's life ends, each with the mistakes that are made in it. */
import { dispose, forget, leave, release, use, type Held } from "./actions.js";
import { ITEM, loop, when, type Statement } from "./program.js";
import type { Writer } from "./writer.js";

/** `others` stay alive. */
type Ending = (w: Writer, object: Held, others: Held[]) => Statement[];

export function end(w: Writer, object: Held, others: Held[]): Statement[] {
  const rare = [freedOnFailure, takenOnSuccess, byArgument, byField, counted, byOwnerFlag, inSomeTurn, moved];
  return (w.chance(0.3) ? plainly : w.oneOf(...rare))(w, object, others);
}

const plainly: Ending = (w, { place, isFromCall }) => {
  const [first, second, late] = [release(w, place), release(w, place), use(w, place)];
  const emptied = forget(w, place);
  const isCleanedUp = w.hasCleanupLabel && !place.isOutside && !place.parent;
  return w.unless(
    dispose(w, place),
    ["never released", isFromCall, emptied],
    ["used after its release", first.isCall || late.isCall, [...first.code, ...late.code, ...emptied]],
    ["released twice", first.isCall || second.isCall, [...first.code, ...second.code, ...emptied]],
    isCleanedUp && ["left set for the clean-up", first.isCall, first.code],
  );
};

const freedOnFailure: Ending = (w, { place }, others) => {
  const [returns, failure, success, test] = w.oneOf(
    ["int", "-1", "0", " < 0"],
    ["int", "0", "1", " == 0"],
    [ITEM, "NULL", "item", " == NULL"],
  );
  const call = w.callWith(place.text, {
    verb: "send",
    returns,
    body: (item) => [
      when("$ask()", [`free(${item});`, `return ${failure};`]),
      `${item}->value++;`,
      `return ${success};`,
    ],
  });
  const exit = [...forget(w, place), ...leave(w, others)];
  const failing = (...first: Statement[]): Statement[] => [when(call + test, [...first, ...exit])];
  return [
    ...w.unless(
      failing(),
      ["released after a callee's failure freed it", true, failing(...release(w, place).code)],
      ["used after a callee's failure freed it", true, failing(...use(w, place).code)],
      ["status ignored of a callee that frees on failure", true, [`${call};`]],
    ),
    ...use(w, place).code,
    ...dispose(w, place),
  ];
};

const takenOnSuccess: Ending = (w, { place }) => {
  const body = (item: string): Statement[] => [when("$ask()", ["return -1;"]), `free(${item});`, "return 0;"];
  const call = w.callWith(place.text, { verb: "submit", returns: "int", body });
  const { code } = release(w, place);
  return [
    ...w.unless(
      [when(`${call} != 0`, code)],
      ["kept after a callee refused it", true, [when(`${call} != 0`, ["sum++;"])]],
      ["released after a callee took it", true, [`${call};`, ...code]],
    ),
    ...forget(w, place),
  ];
};

const byArgument: Ending = (w, { place }) => {
  const keeps = w.local("keeps", "int");
  const call = w.callWith(place.text, {
    verb: "finish",
    option: keeps,
    body: (item) => [`${item}->value++;`, when("!option", [`free(${item});`])],
  });
  const rest = [...use(w, place).code, ...release(w, place).code];
  return [
    `${keeps} = ${w.condition()};`,
    `${call};`,
    ...w.unless([when(keeps, rest)], ["used after an argument had it freed", true, [when(`!${keeps}`, rest)]]),
    ...forget(w, place),
  ];
};

const byField: Ending = (w, { place }) => {
  const call = w.callWith(place.text, {
    verb: "poll",
    body: (item) => [when(`${item}->state == 2`, [`free(${item});`])],
  });
  const polling = (state: number): Statement[] => [`${place.text}->state = ${state};`, `${call};`];
  return [
    ...w.unless(polling(1), ["used after its state had it freed", true, polling(2)]),
    ...use(w, place).code,
    ...w.unless(polling(2), ["left in a state that frees nothing", true, polling(0)]),
    ...forget(w, place),
  ];
};

const counted: Ending = (w, { place }) => {
  const { text } = place;
  const get = w.oneOf(
    `${text}->users++;`,
    `${w.callWith(text, { verb: "ref", body: (item) => [`${item}->users++;`] })};`,
  );
  const body = (item: string): Statement[] =>
    w.oneOf(
      [when(`--${item}->users == 0`, [`free(${item});`])],
      [when(`${item}->users-- > 1`, ["return;"]), `free(${item});`],
      [`${item}->users -= 1;`, when(`!${item}->users`, [`free(${item});`])],
    );
  const put = `${w.callWith(text, { verb: "unref", body })};`;
  return [
    `${text}->users = 1;`,
    ...w.unless([get, put], ["one reference too few", true, [put]], ["one reference too many", true, [get]]),
    ...use(w, place).code,
    put,
    ...forget(w, place),
  ];
};

const byOwnerFlag: Ending = (w, { place }) => {
  const owns = w.local("owns", "int");
  const [early, late] = [release(w, place), release(w, place)];
  const disowning = w.unless([`${owns} = 0;`], ["owner's flag left set", early.isCall || late.isCall, []]);
  return [
    `${owns} = 1;`,
    when(w.condition(), [...early.code, ...disowning]),
    when(owns, late.code),
    ...forget(w, place),
  ];
};

const inSomeTurn: Ending = (w, { place }) => {
  const [used, freed] = [use(w, place), release(w, place)];
  const stop = w.unless(
    [`${place.text} = NULL;`, "break;"],
    ["loop goes on after a release", used.isCall || freed.isCall, []],
  );
  return [loop(w.counting(), [...used.code, when(w.condition(), [...freed.code, ...stop])]), ...dispose(w, place)];
};

const moved: Ending = (w, { place, isFromCall }, others) => {
  const target = w.newLocalPlace();
  const isCall = w.chance(0.5);
  const body = (slot: string): Statement[] => [`taken = ${slot};`, `${slot} = NULL;`, "return taken;"];
  const taking = { verb: "take", returns: ITEM, locals: [{ type: ITEM, name: "taken" }], body };
  return [
    ...(isCall
      ? [`${target.text} = ${w.callOn(place, taking)};`]
      : [`${target.text} = ${place.text};`, ...forget(w, place)]),
    ...end(w, { place: target, isFromCall: isFromCall || isCall }, others),
  ];
};
