/** Leaks in files that seem to have the releaser's header, and do not. */
import { inCpp, inEither, type Shape } from "../draft.js";

const COPY = 'char *@object = strdup("text");\nif (!@object)\nreturn -1;\nreturn @object[@mode];';
const DESCRIPTOR = 'int @object = open("input.txt", O_RDONLY);\nif (@object < 0)\nreturn -1;\nreturn @mode;';

const between = (above: string, body: string, below = ""): Shape =>
  inEither(() => ({ source: `${above}\nint $run(int @mode) {\n${body}\n}\n${below}`, hasOwnHeaders: true }));

const neededByOwner = (above: string): Shape =>
  inCpp((kit) => ({
    source: `
      ${above}
      #define $Check(test) do { if (!(test)) return -2; } while (0)
      int $run(int @mode) {
        auto *@object = new int(3);
        $Check(@mode != ${kit.newPath()});
        int @total = *@object;
        delete @object;
        return @total;
      }`,
    hasOwnHeaders: true,
  }));

export const MISSING_HEADERS: Shape[] = [
  between("#include <string.h>", COPY),
  between("#include <string.h>\nstruct $usage {\nint free;\n};", COPY),
  between("#include <fcntl.h>\nstruct $methods {\nint (*close)(int);\n};", DESCRIPTOR),
  between("#include <string.h>\n#ifdef _WIN32\n#include <stdlib.h>\n#endif", COPY),
  between("#include <string.h>", COPY, "#include <stdlib.h>"),
  neededByOwner("// A unique_ptr would be better."),
  neededByOwner('extern "C" {\n#include <string.h>\n}'),
];
