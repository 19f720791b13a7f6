export const SOURCE_EXTENSIONS = "c h cc cp cpp cxx c++ hh hpp hxx h++ inl ipp tcc tpp inc cu cuh hip".split(" ");

/** Headers that a build fills in. They supply definitions and are never reviewed. */
const TEMPLATE = /\.(h|hpp)\.(in|cmake)$/i;

export function isSourcePath(path: string): boolean {
  const dot = path.lastIndexOf(".");
  return dot >= 0 && SOURCE_EXTENSIONS.includes(path.slice(dot + 1).toLowerCase());
}

export function isIndexedPath(path: string): boolean {
  return isSourcePath(path) || TEMPLATE.test(path);
}
