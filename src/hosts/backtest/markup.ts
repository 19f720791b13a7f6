import { escape } from "html-escaper";
import { printable } from "../report/wording.js";

/** HTML that is safe to put into a page. Only the tag below makes one. */
class Markup {
  constructor(readonly html: string) {}
}

export type { Markup };

type Content = Markup | string | number | Content[];

/** Escapes every value that is not itself markup. */
export function markup(template: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(String.raw({ raw: template }, ...values.map(render)));
}

/** A message in which `backticks` mark code. */
export function sentence(text: string): Markup {
  return markup`${text.split("`").map((part, index) => (index % 2 === 1 ? markup`<code>${part}</code>` : part))}`;
}

function render(content: Content): string {
  if (content instanceof Markup) return content.html;
  return Array.isArray(content) ? content.map(render).join("") : escape(printable(String(content)));
}
