/** Faults in code whose form a rewrite can break: it then means something else, or nothing. */
import { inCpp, inEither, type Kit, type Shape } from "../draft.js";
import { effects } from "../ingredients.js";
import { acquisition, heapBlock, type Resource } from "../resources.js";
import { corrupt } from "./plain-corruptions.js";

const leavingBy = (exit: (kit: Kit, block: Resource) => string, declarations = ""): Shape =>
  inEither((kit) => {
    const block = heapBlock(kit);
    return {
      source: `
        ${declarations}
        int $run(int @mode) {
          int @total = @mode;
          ${acquisition(block)}
          ${effects(kit)}
          ${exit(kit, block)}
          @total += ${block.value};
          ${block.release}
          return @total;
        }`,
    };
  });

const immovableResult = inCpp((kit) => ({
  source: `
    struct $Ticket {
      explicit $Ticket(int number) : number(number) {}
      ${kit.oneOf("$Ticket(const $Ticket &) = delete;", "std::mutex lock;")}
      int number;
    };
    $Ticket $run(int @mode) {
      int *@object = new int[2]();
      if (${kit.when()})
        return $Ticket(@object[1]);
      delete[] @object;
      return $Ticket(-1);
    }`,
  drive: "show($run(path).number);",
}));

const constantPointer = inCpp((kit) => ({
  source: `
    typedef const char *$Text;
    int $run(int @mode) {
      ${kit.oneOf("const char *", "$Text ", "const auto *")}@object = strdup("fixed");
      if (!@object)
        return -1;
      puts(@object);
      return 0;
    }`,
}));

const sizeOfInnerBlock = inEither((kit) =>
  corrupt(
    kit,
    `const char *@part = "default";
    + char digits[16];
    if (${kit.when()}) {
      ${kit.oneOf("enum { WIDTH = 16 };", "const int WIDTH = 16;")}
      - char digits[WIDTH];
      snprintf(digits, WIDTH, "#%d", @mode);
      @part = digits;
    }
    puts(@part);
    return 0;`,
  ),
);

const releaseAsOnlyBranch = inEither((kit) =>
  corrupt(
    kit,
    `char *@object = strdup("name");
    if (${kit.when()})
      - free(@object);
      + ;
    else
      puts("other");
    ${effects(kit)}
    free(@object);
    return 0;`,
  ),
);

const twinOfAnotherMind = inEither((kit) => ({
  source: `
    #define $Try(call) do { if ((call) != 0) return -1; } while (0)
    #define $Try_GOTO(call, status, label) do { ${kit.oneOf("if ((status = (call)) != 0) goto label;", 'if ((call) != 0) { puts("failed"); status = -1; goto label; }')} } while (0)
    static int $step(int number) {
      return number == 0 ? 7 : 0;
    }
    int $run(int @mode) {
      int @status = 0;
      ${acquisition(heapBlock(kit))}
      $Try($step(@mode - 1));
      $Try_GOTO($step(@mode - 2), @status, @label);
      @label:
      free(@object);
      return @status;
    }`,
}));

const privateDestructor = inCpp((kit) => ({
  source: `
    #define $Check(test) do { if (!(test)) return -2; } while (0)
    class $Page {
    public:
      static int run(int @mode) {
        auto *@object = new $Page;
        $Check(@mode != ${kit.newPath()});
        int @total = @object->lines;
        delete @object;
        return @total;
      }
    private:
      ~$Page() {}
      int lines = 3;
    };`,
  drive: "show($Page::run(path));",
}));

const baseThatMustStay = (besideBase: string, inDerived: string): Shape =>
  inCpp((kit) =>
    corrupt(
      kit,
      "$Base *@object = new $Derived;\n- delete @object;\n+ delete static_cast<$Derived *>(@object);\nreturn 0;",
      `struct $Base {
        virtual int size() const { return 1; }
      };
      ${besideBase}
      struct $Derived : $Base {
        ${inDerived}
        std::string text = std::string(40, 'd');
      };`,
    ),
  );

const hiddenResultType = inEither((kit) => ({
  source: `
    typedef int $code;
    $code $run(int @mode) {
      ${acquisition(heapBlock(kit))}
      int $code = @mode + 1;
      if (${kit.when()})
        return @object[0] + $code;
      free(@object);
      return 0;
    }`,
}));

export const BRITTLE_FORMS: Shape[] = [
  privateDestructor,
  baseThatMustStay("constexpr $Base $fallback{};", ""),
  baseThatMustStay("", "~$Derived() noexcept(false) {}"),
  hiddenResultType,
  leavingBy((kit, { value }) => `if (${kit.when()})\nreturn printf("%d\\n", ${value}), -2;`),
  leavingBy((kit) => `if (@mode > 0) if (${kit.when()}) return -2; else puts("inner"); else puts("outer");`),
  leavingBy((kit) => `if (${kit.when()}) return -2; // refused\nelse puts("accepted");`),
  leavingBy(
    (kit) => `switch (@mode) {\ncase ${kit.newPath()}: case ${kit.newPath()}: return @object[0];\ndefault: break;\n}`,
  ),
  leavingBy((kit) => `if (${kit.when()})\nreturn $first() + 1;`, "#define $first() (@object[0])"),
  leavingBy(() => "$require(@mode & 1 ? 0 : 1);", "#define $require(test) if (!(test)) return -2"),
  leavingBy(
    () => "$require(@mode == 0 || @mode == 2);",
    "#define $require(test) do { if (!(test)) return -2; } while (0)",
  ),
  immovableResult,
  constantPointer,
  sizeOfInnerBlock,
  releaseAsOnlyBranch,
  twinOfAnotherMind,
];
