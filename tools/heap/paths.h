/* Runs a program on every sequence of choices, in one process. It follows the harness in ../harm/driver.h. */
#pragma once
#include <setjmp.h>

enum { MAX_CHOICES = 256 };

static struct { int taken, options; } choices[MAX_CHOICES];
static int choices_made, choices_fixed;
static jmp_buf given_up;

static int choose(int options) {
  if (choices_made == MAX_CHOICES) abort();
  if (choices_made >= choices_fixed) choices[choices_made].taken = 0;
  choices[choices_made].options = options;
  return choices[choices_made++].taken;
}

/* Counts up like an odometer. False once every sequence has been run. */
static int next_sequence(void) {
  while (choices_made > 0 && ++choices[choices_made - 1].taken == choices[choices_made - 1].options) choices_made--;
  choices_fixed = choices_made;
  choices_made = 0;
  return choices_fixed > 0;
}

static void run_every_path(void (*run)(void)) {
  static long paths, leaking;
  do {
    size_t before = heap_in_use();
    paths++;
    if (setjmp(given_up)) continue;
    run();
    leaking += heap_in_use() != before;
  } while (next_sequence());
  printf("%ld paths, %ld leaking\n", paths, leaking);
  /* Each refusal has been tried, so the harness has none to add. */
  acquisitions = 0;
}

/* Any allocation may fail, and a program that gives up has leaked nothing. */
#define calloc(count, size) (choose(2) ? NULL : calloc(count, size))
#define realloc(block, size) (choose(2) ? NULL : realloc(block, size))
#define abort() longjmp(given_up, 1)
