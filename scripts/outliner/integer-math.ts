/** AssemblyScript: stands in for `Math`, which would go through floating point. */
@global
export class IntegerMath {
  static max(a: i32, b: i32): i32 {
    return a > b ? a : b;
  }

  static min(a: i32, b: i32): i32 {
    return a < b ? a : b;
  }

  static imul(a: i32, b: i32): i32 {
    return a * b;
  }
}
