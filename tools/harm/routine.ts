/** Composes a function that acquires, works, may leave early and cleans up. One of its exits forgets the release. */
import type { Kit } from "./draft.js";
import { effect, effects, onNewPath, tick, work } from "./ingredients.js";
import { acquisition, anyResource, heapBlock, type Resource } from "./resources.js";

/** Whatever a plan leaves out is chosen among the harmless variants. */
export interface Plan {
  resource?: Resource;
  /** Follows `int @mode`. */
  parameters?: string;
  statusType?: string;
  locals?: string;
  /** Follows the acquisition. */
  opening?: string;
  /** The exit that leaks. `tidy` is what it does release. */
  exit?(tidy: string): string;
  /** Follows that exit, and makes the clean-up safe. So no jump to the label comes earlier. */
  later?: string;
  /** Stands below the label, above the releases. With it, the function always has a label. */
  cleanup?: string;
  /** What the function's last line returns, in place of `@status`. */
  result?: string;
}

export function leakingRoutine(kit: Kit, plan: Plan = {}): string {
  const resource = plan.resource ?? anyResource(kit);
  const hasLabel = plan.cleanup !== undefined || kit.chance(kit.language === "c" ? 0.45 : 0.1);
  const other = kit.chance(0.3) ? heapBlock(kit) : undefined;
  const releaseOther = other?.release.replace("@object", "@other") ?? "";
  const releaseAll = `${releaseOther}\n${resource.release}`;

  const soundExit = (): string => {
    const code = -10 - kit.lastPath;
    const leave = hasLabel ? `@status = ${code};\ngoto @label;` : `${releaseAll}\nreturn ${code};`;
    return onNewPath(kit, `${kit.chance(0.4) ? effect(kit) : ""}\n${leave}`);
  };
  const steps = (): string => kit.upTo(2, () => (kit.chance(0.3) ? soundExit() : work(kit, resource)));
  const exit = plan.exit ?? ((tidy) => plainExit(kit, resource, tidy));
  const mayJumpEarly = plan.later === undefined;
  const early = `${mayJumpEarly ? steps() : work(kit, resource)}\n${exit(`${releaseOther}\n+ ${resource.release}`)}\n${plan.later ?? ""}`;
  const jump = hasLabel ? soundExit() : "";

  return `
    int $run(int @mode${plan.parameters ?? ""}) {
      ${plan.statusType ?? "int"} @status = 0;
      int @total = @mode;
      ${plan.locals ?? ""}
      ${effects(kit)}
      ${acquisition(resource)}
      ${other ? acquisition(other, `${resource.release}\nreturn -1;`, "@other") : ""}
      ${plan.opening ?? ""}
      ${mayJumpEarly && kit.chance(0.5) ? `${jump}\n${early}` : `${early}\n${jump}`}
      ${steps()}
      @status = @total + ${resource.value};
      ${hasLabel ? "@label:" : ""}
      ${plan.cleanup ?? ""}
      ${releaseAll}
      return ${plan.result ?? "@status"};
    }`;
}

function plainExit(kit: Kit, { value }: Resource, tidy: string): string {
  const result = kit.chance(0.15) ? tick(kit) : kit.oneOf("-2", "-EINVAL", "0", "@total", value);
  // The twin has to read its result ahead of its release.
  const leave =
    result === value
      ? `+ @total = ${value};\n${tidy}\n- return ${value};\n+ return @total;`
      : `${tidy}\nreturn ${result};`;
  return onNewPath(kit, `${kit.chance(0.4) ? effect(kit) : ""}\n${leave}`);
}
