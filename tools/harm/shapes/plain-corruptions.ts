/** Corruptions with one evident repair, which is the twin. */
import { inCpp, inEither, type Draft, type Kit, type Shape } from "../draft.js";
import { effect, effects } from "../ingredients.js";
import { acquisition, anyResource, heapBlock, instance, record } from "../resources.js";

export function corrupt(kit: Kit, body: string, declarations = ""): Draft {
  return { source: `${declarations}\nint $run(int @mode) {\n${effects(kit)}\n${body}\n}`, isCorrupt: true };
}

const readAfterRelease = inEither((kit) => {
  const resource = kit.oneOf(heapBlock, record, kit.language === "cc" ? instance : record)(kit);
  const read = kit.oneOf(
    `printf("%d\\n", ${resource.value});\n+ ${resource.release}\nreturn 0;`,
    `- return ${resource.value};\n+ int @total = ${resource.value};\n+ ${resource.release}\n+ return @total;`,
  );
  return corrupt(kit, `${acquisition(resource)}\n- ${resource.release}\n${effects(kit)}\n${read}`);
});

const nextOfReleased = inEither((kit) => ({
  source: `
    struct $link {
      struct $link *next;
      int weight;
    };
    int $drain(struct $link *head, int @mode) {
      int @total = 0;
      - for (struct $link *@object = head; @object; @object = @object->next) {
      + for (struct $link *@object = head, *next; @object; @object = next) {
        + next = @object->next;
        @total += @object->weight;
        ${effects(kit)}
        free(@object);
      }
      return @total;
    }`,
  drive: `
    struct $link *head = NULL;
    for (int i = 0; i < path; i++) {
      struct $link *link = (struct $link *)__real_calloc(1, sizeof *link);
      link->next = head, link->weight = i + 3, head = link;
    }
    show($drain(head, path));`,
  isCorrupt: true,
}));

const releasedTwice = inEither((kit) => {
  const resource = anyResource(kit);
  return corrupt(
    kit,
    `int @status = 0;
    ${acquisition(resource)}
    if (${kit.when()}) {
      ${effects(kit)}
      - ${resource.release}
      @status = -2;
      goto @label;
    }
    @status = ${resource.value};
    @label:
    ${resource.release}
    return @status;`,
  );
});

const wrongFamily = inCpp((kit) => {
  const [acquire, wrong, right] = kit.oneOf(
    ["new int[4]()", "delete @object;", "delete[] @object;"],
    ["new int(3)", "free(@object);", "delete @object;"],
    ["(int *)calloc(4, sizeof(int))", "delete[] @object;", "free(@object);"],
  );
  return corrupt(
    kit,
    `int *@object = ${acquire};
    if (!@object)
      return -1;
    int @total = *@object + @mode;
    - ${wrong}
    + ${right}
    ${effects(kit)}
    return @total;`,
  );
});

const sometimesOnStack = inEither((kit) =>
  corrupt(
    kit,
    `char small[8];
    char *@object = small;
    if (${kit.when()}) {
      @object = ${kit.cast("char *")}malloc(64);
      if (!@object)
        return -1;
    }
    puts(strcpy(@object, "short"));
    + if (@object != small)
    free(@object);
    return 0;`,
  ),
);

const advancedPointer = inEither((kit) =>
  corrupt(
    kit,
    `char *@object = strdup("--name");
    if (!@object)
      return -1;
    + char *start = @object;
    @object += 2;
    puts(@object);
    - free(@object);
    + free(start);
    return 0;`,
  ),
);

export const LONG_TEXT = `
  static std::string $describe(int number) {
    return std::string(40, 'a' + number);
  }`;

const pointerIntoTemporary = inCpp((kit) =>
  corrupt(
    kit,
    `- const char *@part = $describe(@mode).c_str();
    + std::string kept = $describe(@mode);
    + const char *@part = kept.c_str();
    ${effects(kit)}
    puts(@part);
    return @part[0];`,
    LONG_TEXT,
  ),
);

const bufferOfInnerBlock = inEither((kit) =>
  corrupt(
    kit,
    `const char *@part = "default";
    + char digits[16];
    if (${kit.when()}) {
      - char digits[16];
      snprintf(digits, sizeof digits, "#%d", @mode);
      @part = digits;
    }
    puts(@part);
    return 0;`,
  ),
);

const erasedInLoop = inCpp((kit) =>
  corrupt(
    kit,
    `std::map<int, int> @object = {{0, 5}, {1, 6}, {2, 7}};
    - for (auto it = @object.begin(); it != @object.end(); ++it) {
    + for (auto it = @object.begin(); it != @object.end();) {
      ${effect(kit)}
      if (it->first == @mode)
        - @object.erase(it);
        + it = @object.erase(it);
      + else
        + ++it;
    }
    return (int)@object.size();`,
  ),
);

const elementOfGrownVector = inCpp((kit) =>
  corrupt(
    kit,
    `std::vector<int> @object(2, @mode);
    - const int &@part = @object[0];
    + const int @part = @object[0];
    @object.push_back(9);
    ${effects(kit)}
    return @part + (int)@object.size();`,
  ),
);

const readAfterMove = inCpp((kit) =>
  corrupt(
    kit,
    `std::string @object = $describe(@mode);
    - std::string @other = std::move(@object);
    + std::string @other = @object;
    ${effects(kit)}
    printf("%s %s\\n", @object.c_str(), @other.c_str());
    return 0;`,
    LONG_TEXT,
  ),
);

export const CORRUPTIONS: Shape[] = [
  readAfterRelease,
  nextOfReleased,
  releasedTwice,
  wrongFamily,
  sometimesOnStack,
  advancedPointer,
  pointerIntoTemporary,
  bufferOfInnerBlock,
  erasedInLoop,
  elementOfGrownVector,
  readAfterMove,
];
