import { isOwed } from "./object-state.js";
import type { State } from "./state.js";
import { newMark, type Value } from "./value.js";

/** Forgets the variables that are not read again, and the objects that nothing can reach. */
export function prune({ cells, objects, facts }: State, block: number): void {
  const mark = newMark();
  cells.forEach((value, address) => {
    const { variable } = address;
    const isDead =
      variable &&
      variable.lastBlock < block &&
      !variable.cleanup &&
      !variable.isAddressTaken &&
      !isOwed(objects.get(value.root));
    if (isDead) cells.delete(address);
    else reach(value, mark);
  });
  const isOrphan = ({ origin }: Value): boolean => origin.mark !== mark && origin.kind === "fresh";
  objects.forEach((object, value) => {
    const isUnused = value.variable !== undefined && value.variable.lastBlock < block;
    if (!isOwed(object) && (isUnused || isOrphan(value))) objects.delete(value);
  });
  cells.forEach((value, address) => {
    if (isOrphan(address) && !objects.has(value.root)) cells.delete(address);
  });
  facts.forEach((_, value) => {
    if (isOrphan(value) || (value.kind === "binary" && isAboutOrphan(value, isOrphan))) facts.delete(value);
  });
}

/** A state this small costs little, whatever it holds. */
const MIN_PRUNED_SIZE = 128;

/** Paths are pruned where they meet. One that meets no other is pruned each time that it has doubled. */
export class Pruner {
  private limit = MIN_PRUNED_SIZE;

  visit(state: State, block: number): void {
    const size = (): number => state.cells.size + state.objects.size + state.facts.size;
    if (size() <= this.limit) return;
    prune(state, block);
    this.limit = Math.max(MIN_PRUNED_SIZE, 2 * size());
  }
}

function reach({ origin }: Value, mark: number): void {
  if (origin.mark === mark) return;
  origin.mark = mark;
  if (origin.base) reach(origin.base, mark);
  if (origin.other) reach(origin.other, mark);
}

/** A test of something that is gone cannot be made again. */
function isAboutOrphan({ base, other }: Value, isOrphan: (value: Value) => boolean): boolean {
  const isGone = (side: Value | undefined): boolean =>
    side !== undefined &&
    // As the last test of a loop is, `counter + 1 < n`.
    (isOrphan(side) || (side.kind === "binary" && side.base !== undefined && isOrphan(side.base)));
  return isGone(base) || isGone(other);
}
