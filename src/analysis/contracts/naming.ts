/** What names suggest. A name only nominates a callee for a closer look: its body, or the repository's habits, decide. */
import { memoize } from "../../base/core/memoize.js";

/** `XMLFreeDoc` and `xml_free_doc` both give xml, free, doc. */
export const wordsOf = memoize((name: string) =>
  (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) => word.toLowerCase()),
);

function suggests(pattern: RegExp): (name: string) => boolean {
  const matches = (word: string): boolean => pattern.test(word);
  return memoize((name: string) => wordsOf(name).some(matches));
}

const RELEASE_WORD =
  /^(.*free(?!z).*|.*destroy.*|delete|del|release|dealloc.*|dispose|unref|decref|[fp]?close|close(dir|socket)|clean(up)?|uninit|deinit|fini|finalize|teardown|discard)$/;

/** In `count_free_slots` the first word is the verb. */
const ASKS = /^(count|num|is|has)$/;

export const suggestsRelease = memoize(
  (name: string) =>
    (wordsOf(name).some((word) => RELEASE_WORD.test(word)) &&
      !(ASKS.test(wordsOf(name)[0] ?? "") && wordsOf(name).length > 2)) ||
    /(^|_)decr?_ref|[dD]ecr?Ref/.test(name),
);

/** It does nothing but allocate, whatever books it keeps on the way. */
export const suggestsAllocator = suggests(/^(.*alloc|.*dup)$/);

/** Weaker signs that a callee may end the life of what it is given. */
export const suggestsEnding = suggests(
  /^(clear|reset|remove|drop|put|stop|exit|done|finish|end|kill|erase|purge|shutdown|term|terminate|pop)$/,
);

export const suggestsAcquisition = suggests(
  /^(new|create|.*alloc.*|open|.*dup|clone|make|copy|acquire|init|build|.*as?printf)$/,
);

/** It adds to a buffer or a table, which grows to hold that. */
export const suggestsFilling = suggests(/^(v?printf|append.*|add[a-z]{0,3}|put[sc]?|cat|join.*|sets|insert|push)$/);

/** It may never return, or always give a failure. */
export const suggestsFailure = suggests(
  /^(fatal|die|abort|exit|panic|throw|raise|fail|failed|failure|usage|error|err|bail|unreachable|oom|nomem|exception)$/,
);

/** It builds a failure to return: `make_error`, `InvalidArgumentError`. */
export const suggestsErrorValue = memoize((name: string) => {
  const words = wordsOf(name);
  return (
    /^(error|fail|failure)$/.test(words.at(-1) ?? "") &&
    !words.some((word) => /^(get|last|check|is|has|peek|pop|if|on|no|should)$/.test(word))
  );
});

/** It may move what a struct holds somewhere else. */
export const suggestsTransfer = suggests(
  /^(steal|detach|move|swap|take|attach|transfer|consume|finish|final|end|done|commit|reset|clear)$/,
);

/** What it gives stays where it was found. */
export const suggestsLookup = suggests(
  /^(find|lookup|search|load|fetch|dequeue|getspecific|first|last|next|prev|front|back|top|peek|at|cast|head|tail|data|entry|current|parent|ptr|pointer|cstr)$/,
);

/** A lookup that may as well make what it gives, as a reader of files does. */
export const suggestsLoading = suggests(/^(load|fetch)$/);

/** It may store what it is given. */
export const suggestsKeeping = suggests(
  /^(add|insert|set|push|put|append|prepend|register|attach|link|enqueue|queue|take|adopt|own|store|save|send|submit|post|schedule|start|spawn|emplace|assign|wrap|reset|install|bind|cache|async|defer|postpone)$/,
);

/** It may want a pointer only as a key, or to print it. */
export const suggestsBookkeeping = suggests(
  /^(erase|remove|find|search|lookup|count|contains|.*log.*|trace|debug|on|untrack)$/,
);

/** Asking twice gives the same answer. */
export const suggestsQuery = suggests(
  /^(is|has|can|should|needs?|uses?|empty|size|length|count|valid|enabled|supported|type|strcmp|strlen)$/,
);

export const suggestsSize = suggests(/^(.*len|length|size|count|cnt|num|used)$/);

/** A field that counts references, or a function that lowers such a count. */
export const suggestsCount = suggests(
  /^(n?refs?|ref(count|cnt|erences?).*|users|usage|holders|rc|(un|de|dec)ref|dec|decr|sub)$/,
);

export const suggestsStatus = suggests(
  /^(r|rc|rv|ret|retval|res|result|status|err|error|errno|ok|fail|failed|success)$/,
);

/** A field that chains its parent into a container. */
export const suggestsLink = suggests(
  /^(node|link|list|entry|head|hook|next|prev|elem|item|base|super|parent|up|hdr|header|work|timer|event|ev|handle|req|rcu|ref|refcount)$/,
);

/** A pointer to whichever node is at one place in a list just now. */
export const suggestsNeighbour = suggests(/^(head|tail|first|last|front|back|top|next|prev|left|right|root|list)$/);

/** As the functions of one module do. */
export function sharesPrefix(a: string, b: string): boolean {
  const [first, second] = [wordsOf(a), wordsOf(b)];
  const length = Math.min(2, first.length - 1, second.length - 1);
  return length > 0 && first.slice(0, length).join() === second.slice(0, length).join();
}
