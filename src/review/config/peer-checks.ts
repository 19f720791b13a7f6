/** What other analysers call the bugs that Tenure finds. */
import type { Kind } from "../../base/core/rule-info.js";
import { RULE_IDS, type RuleId, RULES } from "../../rules/list.js";

type CheckNames = Partial<Record<Kind, string[]>>;

const MALLOC = "clang-analyzer-unix.Malloc";
const NEW_DELETE = "clang-analyzer-cplusplus.NewDelete";

export const CLANG_TIDY: CheckNames = {
  leak: [
    MALLOC,
    "clang-analyzer-cplusplus.NewDeleteLeaks",
    "clang-analyzer-unix.Stream",
    "bugprone-suspicious-realloc-usage",
    "bugprone-multiple-new-in-one-expression",
  ],
  "use-after-free": [MALLOC, NEW_DELETE],
  "double-free": [MALLOC, NEW_DELETE],
  "bad-free": [
    MALLOC,
    NEW_DELETE,
    "clang-analyzer-unix.MismatchedDeallocator",
    "clang-analyzer-cplusplus.ArrayDelete",
    "bugprone-unique-ptr-array-mismatch",
    "bugprone-shared-ptr-array-mismatch",
  ],
  dangling: [
    "clang-analyzer-core.StackAddressEscape",
    "clang-analyzer-cplusplus.InnerPointer",
    "bugprone-dangling-handle",
    "bugprone-return-const-ref-from-parameter",
  ],
  "use-after-move": ["clang-analyzer-cplusplus.Move", "bugprone-use-after-move", "hicpp-invalid-access-moved"],
  null: [
    "clang-analyzer-core.NullDereference",
    "clang-analyzer-core.CallAndMessage",
    "clang-analyzer-core.NonNullParamChecker",
  ],
  bounds: [
    "clang-analyzer-security.ArrayBound",
    "clang-analyzer-unix.MallocSizeof",
    "bugprone-sizeof-expression",
    "bugprone-not-null-terminated-result",
  ],
};

export const CPPCHECK: CheckNames = {
  leak: [
    "memleak",
    "memleakOnRealloc",
    "resourceLeak",
    "leakReturnValNotUsed",
    "leakNoVarFunctionCall",
    "leakUnsafeArgAlloc",
    "unsafeClassCanLeak",
    "publicAllocationError",
  ],
  "use-after-free": ["deallocuse", "deallocret", "useClosedFile"],
  "double-free": ["doubleFree"],
  "bad-free": ["mismatchAllocDealloc", "autovarInvalidDeallocation", "invalidFree"],
  dangling: [
    "returnDanglingLifetime",
    "autoVariables",
    "danglingLifetime",
    "invalidLifetime",
    "returnReference",
    "danglingReference",
    "danglingTemporaryLifetime",
    "danglingTempReference",
    "returnTempReference",
    "stlcstr",
    "invalidContainer",
    "invalidContainerReference",
  ],
  "use-after-move": ["accessMoved", "accessForwarded"],
  null: [
    "nullPointer",
    "nullPointerRedundantCheck",
    "nullPointerOutOfMemory",
    "nullPointerOutOfResources",
    "ctunullpointer",
  ],
  bounds: [
    "arrayIndexOutOfBounds",
    "arrayIndexOutOfBoundsCond",
    "arrayIndexThenCheck",
    "bufferAccessOutOfBounds",
    "containerOutOfBounds",
    "negativeIndex",
    "pointerSize",
  ],
};

export const INFER: CheckNames = {
  leak: ["MEMORY_LEAK_C", "MEMORY_LEAK_CPP", "PULSE_RESOURCE_LEAK"],
  "use-after-free": ["USE_AFTER_FREE", "USE_AFTER_DELETE"],
  // Infer reports a second release as a use.
  "double-free": ["USE_AFTER_FREE", "USE_AFTER_DELETE"],
  dangling: ["STACK_VARIABLE_ADDRESS_ESCAPE", "USE_AFTER_LIFETIME", "VECTOR_INVALIDATION", "PULSE_REFERENCE_STABILITY"],
  null: ["NULLPTR_DEREFERENCE", "NULL_DEREFERENCE"],
  bounds: ["BUFFER_OVERRUN_L1", "BUFFER_OVERRUN_L2"],
};

export const CODEQL: CheckNames = {
  leak: [
    "cpp/memory-never-freed",
    "cpp/memory-may-not-be-freed",
    "cpp/memory-leak-on-failed-call-to-realloc",
    "cpp/file-never-closed",
    "cpp/file-may-not-be-closed",
    "cpp/descriptor-never-closed",
    "cpp/descriptor-may-not-be-closed",
  ],
  "use-after-free": ["cpp/use-after-free"],
  "double-free": ["cpp/double-free"],
  "bad-free": ["cpp/new-free-mismatch", "cpp/new-array-delete-mismatch", "cpp/new-delete-array-mismatch"],
  dangling: [
    "cpp/return-stack-allocated-memory",
    "cpp/using-expired-stack-address",
    "cpp/use-of-string-after-lifetime-ends",
    "cpp/use-of-unique-pointer-after-lifetime-ends",
    "cpp/iterator-to-expired-container",
  ],
  null: ["cpp/missing-null-test", "cpp/inconsistent-null-check", "cpp/redundant-null-check-simple"],
  bounds: [
    "cpp/static-buffer-overflow",
    "cpp/overflow-buffer",
    "cpp/no-space-for-terminator",
    "cpp/overflowing-snprintf",
    "cpp/offset-use-before-range-check",
  ],
};

export const SEMGREP: CheckNames = {
  "use-after-free": ["use-after-free", "function-use-after-free"],
  "double-free": ["double-free"],
};

/** The rules that find what the written names stand for. A name may hold `*`, but `*` alone names no bug. */
export function rulesNamed(written: string[], checks: CheckNames): RuleId[] {
  const patterns = written
    .filter((name) => /^[\w./*-]+$/.test(name) && /\w/.test(name))
    .map((name) => new RegExp(`^${name.replaceAll(".", "\\.").replace(/\*+/g, ".*")}$`));
  return RULE_IDS.filter((rule) =>
    checks[RULES[rule].kind]?.some((check) => patterns.some((pattern) => pattern.test(check))),
  );
}
