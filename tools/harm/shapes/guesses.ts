/** Programs in which only a guess says that the function owns the object. The guess is wrong. */
import { inCpp, inEither, type Draft, type Kit, type Shape } from "../draft.js";
import { effects, onNewPath } from "../ingredients.js";
import { guarded } from "../resources.js";

/** A store whose functions Tenure sees declared only. It keeps one entry, which `lend` hands out and `drop` ends. */
function withStore(lend: string, drop: string, source: string): Draft {
  return {
    source: `
      struct $entry {
        int users;
        int stale;
      };
      struct $entry *${lend}(int key);
      void ${drop}(struct $entry *entry);
      ${source}`,
    unseen: `
      static struct $entry *$stored;
      struct $entry *${lend}(int key) { return $stored; }
      void ${drop}(struct $entry *entry) { free(entry); $stored = NULL; }`,
    drive: `
      $stored = (struct $entry *)calloc(1, sizeof *$stored);
      if ($stored) $stored->users = path + 1;
      show($run(path));
      show($stored ? $stored->users : -1);`,
  };
}

function borrower(kit: Kit, lend: string, rest: string): string {
  return `
    int $run(int @mode) {
      int @total = 0;
      struct $entry *@object = ${lend}(@mode);
      if (!@object)
        return -1;
      ${effects(kit)}
      ${rest}
      return @total;
    }`;
}

const ownersName = inEither((kit) => {
  const [lend, drop] = kit.oneOf(["$entry_new", "$entry_free"], ["$create", "$destroy"], ["$open", "$close"]);
  const rest = `${onNewPath(kit, "return -2;")}\n@total = @object->users;\n${kit.oneOf("", `${drop}(@object);`)}`;
  return withStore(lend, drop, borrower(kit, lend, rest));
});

const internedText = inEither((kit) => {
  const lend = kit.oneOf("$strdup", "$alloc_name", "$copy_text");
  return {
    source: `
      char *${lend}(const char *text);
      int $run(int @mode) {
        char *@object = ${lend}("north");
        if (!@object)
          return -1;
        ${effects(kit)}
        puts(@object);
        return 0;
      }`,
    unseen: `char *${lend}(const char *text) { static char pool[16]; return strcpy(pool, text); }`,
  };
});

const releaserInNameOnly = inEither((kit) => {
  const decoy = kit.oneOf("$slot_free", "$slot_release", "$slot_destroy");
  return {
    source: `
      struct $slot {
        int id;
      };
      void ${decoy}(struct $slot *slot);
      struct $slot *$slot_new(int id) {
        struct $slot *made = ${kit.cast("struct $slot *")}malloc(sizeof *made);
        if (made)
          made->id = id;
        return made;
      }
      int $run(int @mode) {
        struct $slot *@object = $slot_new(@mode);
        if (!@object)
          return -1;
        ${effects(kit)}
        return @object->id;
      }`,
    unseen: `void ${decoy}(struct $slot *slot) { printf("slot %d is vacant\\n", slot->id); }`,
  };
});

export const NAME_GUESSES: Shape[] = [ownersName, internedText, releaserInNameOnly];

const habit = (rest: (kit: Kit) => string): Shape =>
  inEither((kit) => {
    const lend = kit.oneOf("$acquire", "$fetch", "$resolve", "$next_entry");
    const drop = kit.oneOf("$entry_free", "$entry_destroy");
    const callers = ["expire", "evict", "revoke", "purge", "retire"].map(
      (verb) => `
        int $${verb}(int key) {
          struct $entry *entry = ${lend}(key);
          if (!entry)
            return 0;
          int users = entry->users;
          ${drop}(entry);
          return users;
        }`,
    );
    return withStore(lend, drop, callers.join("") + borrower(kit, lend, rest(kit)));
  });

export const HABIT_GUESSES: Shape[] = [
  habit(() => "@total = @object->users;"),
  habit((kit) => `${onNewPath(kit, "return 0;")}\n@object->users++;`),
];

/** `end` takes the entry out of the store and releases it. */
const releasedElsewhere = (rest: (end: string, kit: Kit) => string): Shape =>
  inEither((kit) => {
    const lend = kit.oneOf("$attach", "$current", "$entry_for", "$get");
    const drop = kit.oneOf("$entry_free", "$entry_destroy", "$entry_delete");
    const end = kit.oneOf(`${drop}(@object);`, "$unlist(@mode);\nfree(@object);");
    const draft = withStore(lend, drop, `void $unlist(int key);\n${borrower(kit, lend, rest(end, kit))}`);
    return { ...draft, unseen: `${draft.unseen}\nvoid $unlist(int key) { $stored = NULL; }` };
  });

export const OTHER_PATH_GUESSES: Shape[] = [
  releasedElsewhere((end) => `@object->users--;\n${guarded("@object->users < 1", end)}`),
  releasedElsewhere((end) => `if (@object->users > 1)\nreturn @object->users;\n${end}`),
  releasedElsewhere((end, kit) => `${onNewPath(kit, `${end}\nreturn -2;`)}\n@total = @object->users;`),
];

const lentSinceTheChange = inEither((kit) => ({
  source: `
    char *$title(int key);
    - char *$cached_title(int key);
    int $run(int @mode) {
      + char *@object = $title(@mode);
      - char *@object = $cached_title(@mode);
      if (!@object)
        return -1;
      ${effects(kit)}
      puts(@object);
      + free(@object);
      return 0;
    }`,
  unseen: 'char *$cached_title(int key) { static char title[] = "kept"; return title; }',
  isChange: true,
}));

const arenaSinceTheChange = inEither((kit) => ({
  source: `
    + char *$scratch(int size);
    - char *$scratch(int size, int arena);
    int $run(int @mode) {
      + char *@object = $scratch(8);
      - char *@object = $scratch(8, 1);
      if (!@object)
        return -1;
      puts(strcpy(@object, "draft"));
      ${effects(kit)}
      + free(@object);
      return 0;
    }`,
  unseen: "char *$scratch(int size, int arena) { static char space[32]; return space; }",
  isChange: true,
}));

const adoptedSinceTheChange = inCpp((kit) => ({
  source: `
    struct $Panel;
    struct $Button {
      explicit $Button($Panel *parent = nullptr);
      int width;
    };
    int $run($Panel *panel, int @mode) {
      + $Button *@object = new $Button();
      - $Button *@object = new $Button(panel);
      ${effects(kit)}
      int @total = @object->width;
      + delete @object;
      return @total;
    }`,
  unseen: `
    struct $Panel { $Button *child = nullptr; ~$Panel() { delete child; } };
    $Button::$Button($Panel *parent) : width(4) { if (parent) parent->child = this; }`,
  drive: "$Panel panel; show($run(&panel, path));",
  isChange: true,
}));

export const CHANGED_OWNERS: Shape[] = [lentSinceTheChange, arenaSinceTheChange, adoptedSinceTheChange];
