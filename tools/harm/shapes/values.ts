/** Corruptions whose nearest repair reads a value at another time, or from another place, than the program does. */
import { inCpp, inEither, type Shape } from "../draft.js";
import { effects, tick } from "../ingredients.js";
import { corrupt, LONG_TEXT } from "./plain-corruptions.js";

/** The twin never has to grow, so its reference stays good. */
const referenceIntoVector = (index: string, later: string, declarations = ""): Shape =>
  inCpp((kit) =>
    corrupt(
      kit,
      `std::vector<int> @object = {10, 20, 30};
      + @object.reserve(8);
      int i = 1;
      ${kit.oneOf("const int", "int")} &@part = @object[${index}];
      if (${kit.when()})
        @object.push_back(i);
      ${later}`,
      declarations,
    ),
  );

const captureOfAliased = inCpp((kit) => ({
  source: `
    std::function<int()> $run(int @mode) {
      - int @total = 1;
      + static int @total = 1;
      int *@part = &@total;
      std::function<int()> current = [&] { return @total; };
      *@part += 4;
      printf("%d\\n", current());
      if (${kit.when()})
        return current;
      return nullptr;
    }`,
  drive: "if (auto later = $run(path)) show(later());",
  isCorrupt: true,
}));

const relinkedByCallee = inEither((kit) => ({
  source: `
    struct $link {
      struct $link *next;
      int weight;
    };
    void $merge_with_next(struct $link *link);
    int $sweep(struct $link *head, int @mode) {
      int @total = 0;
      for (struct $link *@object = head; @object; @object = @object->next) {
        ${effects(kit)}
        if (@object->weight == 1)
          $merge_with_next(@object);
        @total = @total * 10 + @object->weight;
        if (@object->weight == 4 && ${kit.when()}) {
          free(@object);
          + break;
        }
      }
      return @total;
    }`,
  unseen: `
    void $merge_with_next(struct $link *link) {
      struct $link *gone = link->next;
      link->next = gone->next, link->weight += gone->weight;
      free(gone);
    }`,
  drive: `
    struct $link *head = NULL;
    for (int weight = 4; weight > 0; weight--) {
      struct $link *link = (struct $link *)__real_calloc(1, sizeof *link);
      link->next = head, link->weight = weight, head = link;
    }
    show($sweep(head, path));`,
  isCorrupt: true,
}));

const testedAfterRelease = inEither((kit) =>
  corrupt(
    kit,
    `char *@object = strdup("name");
    if (${kit.when()}) {
      puts("early");
      - free(@object);
    }
    int @status = @object ? 0 : -1;
    free(@object);
    return @status;`,
  ),
);

const temporaryAfterEffect = inCpp((kit) => {
  const first = kit.oneOf(`*first = $label(${tick(kit)})`, '*first = "constant"');
  const number = first.includes("$label") ? tick(kit) : "first[0] - 'a'";
  return corrupt(
    kit,
    `- const char ${first}, *@part = $describe(${number}).c_str();
    + const char ${first};
    + std::string kept = $describe(${number});
    + const char *@part = kept.c_str();
    printf("%s %s\\n", first, @part);
    return 0;`,
    `${LONG_TEXT}\nstatic const char *$label(int number) {\nreturn number == 1 ? "one" : "more";\n}`,
  );
});

const fixedLayout = inCpp((kit) =>
  corrupt(
    kit,
    `$Header *@object = new $Packet;
    printf("%d\\n", *reinterpret_cast<int *>(@object));
    - delete @object;
    + delete static_cast<$Packet *>(@object);
    return (int)sizeof($Header);`,
    "struct $Header {\n$Header() : magic(77) {}\nint magic;\n};\nstruct $Packet : $Header {\nstd::string payload = std::string(40, 'p');\n};",
  ),
);

/** The last release is wrong on one path, and needed on the other, where a callee has filled the pointer. */
const filledByReference = (start: string, test: string): Shape =>
  inCpp((kit) => ({
    ...corrupt(
      kit,
      `${start}\nif (${kit.when()})\n$fill(@object);\n+ if (${test})\nfree(@object);\nreturn 0;`,
      "void $fill(char *&text);",
    ),
    unseen: 'void $fill(char *&text) { text = strdup("filled"); }',
  }));

export const CHANGED_VALUES: Shape[] = [
  filledByReference('char *@object = strdup("first");\nfree(@object);', "@mode == 1"),
  filledByReference('char small[8] = "small";\nchar *@object = small;', "@object != small"),
  referenceIntoVector("0", "@object[0] += 5;\nreturn @part;"),
  referenceIntoVector("i", "int @total = 0;\nfor (int i = 0; i < 3; i++)\n@total += @part * i;\nreturn @total;"),
  referenceIntoVector(
    "$cursor",
    "$advance();\nreturn @part;",
    "static int $cursor;\nstatic void $advance() {\n$cursor++;\n}",
  ),
  captureOfAliased,
  relinkedByCallee,
  testedAfterRelease,
  temporaryAfterEffect,
  fixedLayout,
];
