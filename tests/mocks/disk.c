// Preloaded, it makes the file system refuse the last steps of a save. MOCK_REFUSE names which:
//
//   sync     Flushing to the disk, as SMB does from a Mac.
//   replace  Renaming onto a file that exists, as Windows does while that is open.

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int refuses(const char *step) {
    const char *chosen = getenv("MOCK_REFUSE");
    return chosen && !strcmp(chosen, step);
}

static int fail(int cause) {
    errno = cause;
    return -1;
}

int fdatasync(int file) {
    return refuses("sync") ? fail(ENOTSUP) : syscall(SYS_fdatasync, file);
}

int rename(const char *from, const char *to) {
    if (refuses("replace") && !access(to, F_OK)) return fail(EACCES);
    return syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0);
}
