// Rust gives a timed wait to the kernel as a deadline on the monotonic clock, which libfaketime
// moves but the kernel does not. Without this, a wait of a millisecond would last for days.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <time.h>

#define SECOND 1000000000LL

static long long nanoseconds(const struct timespec *time) {
  return time->tv_sec * SECOND + time->tv_nsec;
}

long syscall(long number, ...) {
  static long (*next)(long, ...);
  if (!next) next = dlsym(RTLD_NEXT, "syscall");
  long given[6];
  va_list list;
  va_start(list, number);
  for (int n = 0; n < 6; n++) given[n] = va_arg(list, long);
  va_end(list);

  struct timespec moved, real, deadline;
  if (number == SYS_futex && ((int)given[1] & ~FUTEX_PRIVATE_FLAG) == FUTEX_WAIT_BITSET && given[3]) {
    clock_gettime(CLOCK_MONOTONIC, &moved);
    next(SYS_clock_gettime, CLOCK_MONOTONIC, &real);
    long long left = nanoseconds((void *)given[3]) - nanoseconds(&moved);
    long long end = nanoseconds(&real) + (left > 0 ? left : 0);
    deadline = (struct timespec){end / SECOND, end % SECOND};
    given[3] = (long)&deadline;
  }
  return next(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}
