/* Runs each path of each program in a process of its own, and prints all that can be seen of it. Valid C and C++. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_DESCRIPTOR = 32, HANG_AFTER_SECONDS = 20 };

/* Each path is run once as it is, and then once for each acquisition that it makes, with that one refused. */
static int acquisitions, refused;

static int is_refused(void) {
  if (++acquisitions != refused) return 0;
  errno = ENOMEM;
  return 1;
}

#ifdef __cplusplus
extern "C" {
#endif
size_t __sanitizer_get_current_allocated_bytes(void);

/* The linker's --wrap sends the programs' calls here. */
#define REFUSABLE(type, name, parameters, arguments) \
  type __real_##name parameters;                     \
  type __wrap_##name parameters { return is_refused() ? NULL : __real_##name arguments; }
REFUSABLE(void *, malloc, (size_t size), (size))
REFUSABLE(void *, calloc, (size_t count, size_t size), (count, size))
REFUSABLE(void *, realloc, (void *block, size_t size), (block, size))
REFUSABLE(char *, strdup, (const char *text), (text))
REFUSABLE(FILE *, fopen, (const char *name, const char *mode), (name, mode))
REFUSABLE(DIR *, opendir, (const char *name), (name))
#ifdef __cplusplus
}
#endif

static size_t heap_in_use(void) { return __sanitizer_get_current_allocated_bytes(); }

static void show(long value) { printf("= %ld\n", value); }

static int descriptors_in_use(void) {
  int count = 0;
  for (int fd = 0; fd < MAX_DESCRIPTOR; fd++) count += fcntl(fd, F_GETFD) != -1;
  return count;
}

static void reset_files(void) {
  unlink("output.txt");
  unlink("journal.txt");
  if (access("input.txt", R_OK) == 0) return;
  int fd = open("input.txt", O_WRONLY | O_CREAT, 0600);
  dprintf(fd, "alpha beta gamma delta\n");
  close(fd);
}

static void show_file(const char *name) {
  char text[512];
  int fd = open(name, O_RDONLY);
  if (fd < 0) return;
  printf("%s: %.*s\n", name, (int)read(fd, text, sizeof text), text);
  close(fd);
}

static void observe(void (*drive)(int), int path) {
  alarm(HANG_AFTER_SECONDS);
  reset_files();
  size_t heap = heap_in_use();
  acquisitions = 0;
  errno = 0;
  drive(path);
  int error = errno;
  /* As at a program's exit, a stream that was left open is flushed. */
  fflush(NULL);
  show_file("input.txt");
  show_file("output.txt");
  show_file("journal.txt");
  printf("@left %d %ld %d\n", error, (long)(heap_in_use() - heap), descriptors_in_use());
  _exit(acquisitions);
}

/* Returns how many acquisitions the run made, if it came to its end. */
static int run_path(const char *name, void (*drive)(int), int path) {
  int status;
  pid_t child = fork();
  if (child < 0) abort();
  if (child == 0) observe(drive, path);
  waitpid(child, &status, 0);
  printf("@end %s %d %d\n", name, path, refused);
  return WEXITSTATUS(status);
}

static void run_program(const char *name, void (*drive)(int), int paths) {
  for (int path = 0; path < paths; path++) {
    refused = 0;
    int made = run_path(name, drive, path);
    while (++refused <= made) run_path(name, drive, path);
  }
}

static void begin_runs(void) {
  setvbuf(stdout, NULL, _IONBF, 0);
  dup2(STDOUT_FILENO, STDERR_FILENO);
}
