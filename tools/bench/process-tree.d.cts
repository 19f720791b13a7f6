export interface Usage {
  pid: number;
  parent: number;
  own: number;
  reaped: number;
}

export function usageOf(pid: number): Usage;
export function descendantsOf(pid: number): Usage[];
