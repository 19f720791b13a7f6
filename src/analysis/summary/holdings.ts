import { groupBy, NONE } from "../../base/core/collections.js";
import { isOwed } from "../domain/object-state.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";

/** Which cells hold what, on a path whose cells no longer change. They are read once, however many objects are asked about. */
export class Holdings {
  private holders: Map<Value, Value[]> | undefined;
  private parts: Map<Value | undefined, Value[]> | undefined;

  constructor(private readonly state: State) {}

  /** Whether the object is owed, is not lent, and is held by one cell outside itself. */
  isSoleOwner({ root }: Value): boolean {
    const object = this.state.objects.get(root);
    return isOwed(object) && !object?.lentTo.length && this.holdersOf(root).length === 1;
  }

  /** The cells outside an object that point into it. */
  holdersOf(root: Value): Value[] {
    const { state } = this;
    this.holders ??= groupBy(state.cells.keys(), (address) => state.peek(address).root);
    return this.holders.get(root)?.filter((address) => address.root !== root) ?? NONE;
  }

  /** The written cells that are direct parts of `object`. */
  cellsIn(object: Value): Value[] {
    this.parts ??= groupBy(this.state.cells.keys(), ({ base }) => base);
    return this.parts.get(object) ?? NONE;
  }
}
