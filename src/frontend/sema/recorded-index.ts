import { input } from "../../queries/query.js";
import type { CodeIndex } from "../index/code-index.js";
import type { Definition, IndexedFile } from "../index/definition.js";
import type { Program } from "./program.js";

type Lookup<Item> = (program: Program, name: string) => Item[];

/** The lookups of a `CodeIndex` as inputs, so that each query knows the names that it rests on. */
export class RecordedIndex {
  private static readonly filesNamed = this.lookup("files named", (index, name) => index.filesNamed(name));
  private static readonly globals = this.lookup("globals", (index, name) => index.globals(name));
  private static readonly macros = this.lookup("macros", (index, name) => index.macros(name));
  private static readonly methods = this.lookup("methods", (index, name) => index.methods(name));
  private static readonly subclasses = this.lookup("subclasses", (index, name) => index.subclasses(name));
  private static readonly filesCalling = this.lookup("files calling", (index, name) => index.filesCalling(name));
  private static readonly filesUsing = this.lookup("files using", (index, name) => index.filesUsingField(name));
  private static readonly qualified = input("qualified", ({ index }: Program, qualifier: string, name: string) =>
    index.source.qualified(qualifier, name),
  );

  constructor(
    private readonly program: Program,
    private readonly source: CodeIndex,
  ) {}

  private static lookup<Item>(title: string, read: (index: CodeIndex, name: string) => Item[]): Lookup<Item> {
    return input(title, ({ index }: Program, name: string) => read(index.source, name));
  }

  file(path: string): IndexedFile | undefined {
    return this.filesNamed(path.slice(path.lastIndexOf("/") + 1)).find((file) => file.path === path);
  }

  filesNamed(baseName: string): IndexedFile[] {
    return RecordedIndex.filesNamed(this.program, baseName);
  }

  globals(name: string): Definition[] {
    return RecordedIndex.globals(this.program, name);
  }

  macros(name: string): Definition[] {
    return RecordedIndex.macros(this.program, name);
  }

  qualified(qualifier: string, name: string): Definition[] {
    return RecordedIndex.qualified(this.program, qualifier, name);
  }

  methods(name: string): Definition[] {
    return RecordedIndex.methods(this.program, name);
  }

  subclasses(name: string): Definition[] {
    return RecordedIndex.subclasses(this.program, name);
  }

  filesCalling(name: string): IndexedFile[] {
    return RecordedIndex.filesCalling(this.program, name);
  }

  filesUsingField(name: string): IndexedFile[] {
    return RecordedIndex.filesUsing(this.program, name);
  }
}
