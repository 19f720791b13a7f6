/** The seeded choices that a program is written with, and the variables and callees that it has so far. */
import { Kit } from "../harm/draft.js";
import { BOX, ITEM, type Fault, type Routine, type Statement, type Variable } from "./program.js";

/** Where a pointer to an object is kept. */
export interface Place {
  text: string;
  /** The caller or a global keeps it, so it may hold an object before the run and after it. */
  isOutside?: boolean;
  /** The place of the object that it is a field of. */
  parent?: Place;
  /** How a callee gets at it, other than by its address. */
  access?: Access;
}

interface Access {
  parameters: Variable[];
  args: string[];
  /** The place, as the callee spells it. */
  text: string;
}

export interface Callee {
  verb: string;
  returns?: string;
  /** One more argument, which the body knows as `option`. */
  option?: string;
  locals?: Variable[];
  body(pointer: string): Statement[];
}

const MAX_FLAGS = 3;
const SHARE_FORWARDED = 0.25;

export class Writer extends Kit {
  readonly locals: Variable[] = [];
  readonly callees: Routine[] = [];
  /** Those that the run must leave empty. */
  readonly ownPlaces: Place[] = [];
  /** Every mistake that could have been made, in the order of writing. */
  readonly faults: Fault[] = [];
  /** The index in `faults` of the one to make. */
  planted: number | undefined;
  flags = 0;
  /** Every early exit jumps to one label, rather than releasing what is held itself. */
  readonly hasCleanupLabel = this.chance(0.4);
  private unused = sharedPlaces();

  /** The sound statements, unless one of these mistakes is the planted one. */
  unless(sound: Statement[], ...mistakes: ([string, crossesCall: boolean, Statement[]] | false)[]): Statement[] {
    let chosen = sound;
    for (const [mistake, crossesCall, statements] of mistakes.filter((one) => one !== false))
      if (this.faults.push({ mistake, crossesCall }) - 1 === this.planted) chosen = statements;
    return chosen;
  }

  local(stem: string, type = ITEM, length?: number): string {
    const name = `${stem}${this.locals.length}`;
    this.locals.push({ type, name, length });
    return name;
  }

  /** A condition that is independent of all others. */
  condition(): string {
    return this.flags < MAX_FLAGS && this.chance(0.5) ? `flags & ${1 << this.flags++}` : "$ask()";
  }

  counting(counter = this.local("i", "int")): string {
    return `for (${counter} = 0; ${counter} < count; ${counter}++)`;
  }

  allocation(): string {
    return `${this.cast(ITEM)}calloc(2, sizeof(struct $item))`;
  }

  newLocalPlace(): Place {
    return this.own({ text: this.local("p") });
  }

  newPlace(parent: Place | undefined): Place {
    if (parent && this.chance(0.3)) return this.own({ ...within(ITEM, parent.text, "child"), parent });
    const kind = this.oneOf("local", "local", "field", "element", "outside", "outside");
    if (kind === "local") return this.newLocalPlace();
    if (kind === "field") {
      const [box, field] = [this.local("own", "struct $box"), this.oneOf("head", "slots[1]")];
      return this.own({ ...within(BOX, `&${box}`, field), text: `${box}.${field}` });
    }
    if (kind === "element") {
      const [array, index] = [this.local("row", ITEM, 2), this.oneOf(0, 1)];
      const access = { parameters: [{ type: `${ITEM}*`, name: "row" }], args: [array], text: `row[${index}]` };
      return this.own({ text: `${array}[${index}]`, access });
    }
    const place = this.oneOf(...this.unused);
    this.unused = this.unused.filter((other) => other !== place);
    return place ? { ...place, isOutside: true } : this.newLocalPlace();
  }

  /** A call of a new function that is given the pointer itself. */
  callWith(pointer: string, callee: Callee): string {
    return this.call({ parameters: [{ type: ITEM, name: "item" }], args: [pointer], text: "item" }, callee);
  }

  /** A call of a new function that can write the place. */
  callOn({ text, access }: Place, callee: Callee): string {
    const byAddress = { parameters: [{ type: `${ITEM}*`, name: "slot" }], args: [`&${text}`], text: "(*slot)" };
    return this.call(access && this.chance(0.75) ? access : byAddress, callee);
  }

  call(access: Access, { verb, returns = "void", option, locals = [], body }: Callee): string {
    const parameters = [...access.parameters, ...(option ? [{ type: "int", name: "option" }] : [])];
    const define = (statements: Statement[], own: Variable[]): string => {
      const name = `$f${this.callees.length}_${verb}`;
      this.callees.push({ name, returns, parameters, locals: own, body: statements });
      return name;
    };
    let name = define(body(access.text), locals);
    if (this.chance(SHARE_FORWARDED)) {
      const forwarded = `${name}(${parameters.map((parameter) => parameter.name).join(", ")});`;
      name = define([returns === "void" ? forwarded : `return ${forwarded}`], []);
    }
    return `${name}(${[...access.args, ...(option ? [option] : [])].join(", ")})`;
  }

  private own(place: Place): Place {
    if (!this.ownPlaces.some(({ text }) => text === place.text)) this.ownPlaces.push(place);
    return place;
  }
}

function within(type: string, holder: string, field: string): Place {
  const access = { parameters: [{ type, name: "holder" }], args: [holder], text: `holder->${field}` };
  return { text: `${holder}->${field}`, access };
}

export function sharedPlaces(): Place[] {
  return [
    within(BOX, "box", "head"),
    within(BOX, "box", "slots[1]"),
    within(BOX, "box", "inner->tail"),
    { text: "$current", access: { parameters: [], args: [], text: "$current" } },
  ];
}
