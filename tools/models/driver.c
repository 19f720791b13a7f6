/* Runs one function of a library fixture: `program INDEX`. The table of functions is appended to the fixture. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

extern void (*const uses[])(int);
void set_up(void) __attribute__((weak));
void __lsan_disable(void) __attribute__((weak));
void __lsan_enable(void) __attribute__((weak));
int __real_close(int descriptor);

static void fail(const char *what) {
  fprintf(stderr, "DESCRIPTOR: %s\n", what);
  _exit(1);
}

int __wrap_close(int descriptor) {
  int result = __real_close(descriptor);
  if (result < 0 && errno == EBADF) fail("closed twice");
  return result;
}

static int open_descriptors(void) {
  DIR *list = opendir("/proc/self/fd");
  int count = 0;
  while (readdir(list)) count++;
  closedir(list);
  return count;
}

int main(int argc, char **argv) {
  void (*use)(int) = uses[atoi(argv[argc - 1])];
  /* What a library sets up once, on first use, is no leak. */
  if (__lsan_disable) __lsan_disable();
  if (set_up) set_up();
  use(0);
  if (__lsan_enable) __lsan_enable();
  int before = open_descriptors();
  /* A stale pointer in a register can hide one lost block, but not several. */
  for (int turn = 0; turn < 8; turn++) use(turn % 2);
  if (open_descriptors() > before) fail("leaked");
  return 0;
}
