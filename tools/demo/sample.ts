/** Pull requests that add an early return. Only another file shows how a frame is made and released. */
import type { Files } from "../stand-in/git-store.js";

const FRAME_H = `#include <stddef.h>

struct frame {
  size_t size;
  unsigned char pixels[];
};

struct frame *frame_acquire(size_t size);
void frame_release(struct frame *frame);
`;

const FRAME_C = `#include <stdlib.h>
#include "frame.h"

struct frame *frame_acquire(size_t size) {
  struct frame *frame = malloc(sizeof *frame + size);
  if (frame) frame->size = size;
  return frame;
}

void frame_release(struct frame *frame) {
  free(frame);
}
`;

function brightness(read: string): string {
  return `#include <stdio.h>
#include "frame.h"

long brightness(FILE *camera, size_t size) {
  struct frame *frame = frame_acquire(size);
  if (!frame) return -1;
${read}

  long sum = 0;
  for (size_t i = 0; i < size; i++) sum += frame->pixels[i];
  frame_release(frame);
  return sum;
}
`;
}

export const SAMPLE_BASE: Files = {
  "src/frame.h": FRAME_H,
  "src/frame.c": FRAME_C,
  "src/brightness.c": brightness("  fread(frame->pixels, 1, size, camera);"),
};

export const SAMPLE_CHANGE: Files = {
  "src/brightness.c": brightness("  if (fread(frame->pixels, 1, size, camera) != size) {\n    return -1;\n  }"),
};

/** The demo's own. It does release the frame, one line too soon. */
export const DEMO_CHANGE: Files = {
  "src/brightness.c": brightness(`  if (fread(frame->pixels, 1, size, camera) != size) {
    frame_release(frame);
    fprintf(stderr, "short frame, wanted %zu bytes\\n", frame->size);
    return -1;
  }`),
};
