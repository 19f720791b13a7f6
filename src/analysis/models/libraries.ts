import type { LibraryModel } from "../../base/core/model.js";
import cpython from "./data/cpython.json" with { type: "json" };
import cublas from "./data/cublas.json" with { type: "json" };
import cuda from "./data/cuda.json" with { type: "json" };
import cudnn from "./data/cudnn.json" with { type: "json" };
import cufft from "./data/cufft.json" with { type: "json" };
import curand from "./data/curand.json" with { type: "json" };
import cusolver from "./data/cusolver.json" with { type: "json" };
import cusparse from "./data/cusparse.json" with { type: "json" };
import cxx from "./data/cxx.json" with { type: "json" };
import exits from "./data/exits.json" with { type: "json" };
import hip from "./data/hip.json" with { type: "json" };
import jni from "./data/jni.json" with { type: "json" };
import libc from "./data/libc.json" with { type: "json" };
import nccl from "./data/nccl.json" with { type: "json" };
import openssl from "./data/openssl.json" with { type: "json" };
import posix from "./data/posix.json" with { type: "json" };
import windows from "./data/windows.json" with { type: "json" };
import zlib from "./data/zlib.json" with { type: "json" };

/**
 * The built-in models. Order matters: a fix suggests a family's first releaser, so `close` must precede `_close`.
 * JSON imports widen `success` to `string`, hence the cast. The tests check the schema, which spares start-up from zod.
 */
export const LIBRARIES: LibraryModel[] = [
  libc,
  posix,
  cxx,
  cuda,
  hip,
  cublas,
  cudnn,
  cusparse,
  cusolver,
  cufft,
  curand,
  nccl,
  openssl,
  windows,
  jni,
  zlib,
  cpython,
  exits,
] as LibraryModel[];

export const STANDARD_CPP = cxx as LibraryModel;
export const EXITS = exits as LibraryModel;
