import type { LibraryModel } from "../../base/core/model.js";
import abseil from "./data/abseil.json" with { type: "json" };
import allocators from "./data/allocators.json" with { type: "json" };
import boost from "./data/boost.json" with { type: "json" };
import bsdContainers from "./data/bsd-containers.json" with { type: "json" };
import cjson from "./data/cjson.json" with { type: "json" };
import cpython from "./data/cpython.json" with { type: "json" };
import cpythonRefcounts from "./data/cpython-refcounts.json" with { type: "json" };
import cublas from "./data/cublas.json" with { type: "json" };
import cuda from "./data/cuda.json" with { type: "json" };
import cudnn from "./data/cudnn.json" with { type: "json" };
import cufft from "./data/cufft.json" with { type: "json" };
import curand from "./data/curand.json" with { type: "json" };
import cusolver from "./data/cusolver.json" with { type: "json" };
import cusparse from "./data/cusparse.json" with { type: "json" };
import cxx from "./data/cxx.json" with { type: "json" };
import exits from "./data/exits.json" with { type: "json" };
import ffmpeg from "./data/ffmpeg.json" with { type: "json" };
import glib from "./data/glib.json" with { type: "json" };
import glibIntrospected from "./data/glib-introspected.json" with { type: "json" };
import hip from "./data/hip.json" with { type: "json" };
import jansson from "./data/jansson.json" with { type: "json" };
import jni from "./data/jni.json" with { type: "json" };
import libc from "./data/libc.json" with { type: "json" };
import libcurl from "./data/libcurl.json" with { type: "json" };
import libevent from "./data/libevent.json" with { type: "json" };
import libpq from "./data/libpq.json" with { type: "json" };
import libuv from "./data/libuv.json" with { type: "json" };
import libxml2 from "./data/libxml2.json" with { type: "json" };
import linux from "./data/linux.json" with { type: "json" };
import lua from "./data/lua.json" with { type: "json" };
import nccl from "./data/nccl.json" with { type: "json" };
import openssl from "./data/openssl.json" with { type: "json" };
import posix from "./data/posix.json" with { type: "json" };
import protobuf from "./data/protobuf.json" with { type: "json" };
import qt from "./data/qt.json" with { type: "json" };
import sqlite from "./data/sqlite.json" with { type: "json" };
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
  cpythonRefcounts,
  glib,
  glibIntrospected,
  abseil,
  allocators,
  boost,
  bsdContainers,
  cjson,
  exits,
  ffmpeg,
  jansson,
  libcurl,
  libevent,
  libpq,
  libuv,
  libxml2,
  linux,
  lua,
  protobuf,
  qt,
  sqlite,
] as LibraryModel[];

export const STANDARD_CPP = cxx as LibraryModel;
export const EXITS = exits as LibraryModel;
