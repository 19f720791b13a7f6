const words = (list: string): Set<string> => new Set(list.split(" "));

export const STATEMENT_KEYWORDS = words(
  "if else for while do switch case default return goto break continue catch try throw delete new void int",
);
export const TYPE_KEYWORDS = words(
  "struct union enum unsigned signed int char long short float double void bool const",
);
