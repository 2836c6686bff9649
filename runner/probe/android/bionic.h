/*
 * The part of the C library that the probe uses, for arm64 and x86-64: Android's from API level 24,
 * and glibc. It takes the place of every standard header that the compiler does not bring itself.
 *
 * One library's values would compile and link with the other, and then fail. So take each new value
 * from Bionic or the kernel, and list each new function in imports.txt. A test checks glibc's.
 */
#ifndef PERFGATE_RUNNER_PROBE_ANDROID_BIONIC_H
#define PERFGATE_RUNNER_PROBE_ANDROID_BIONIC_H

#if !defined(__aarch64__) && !defined(__x86_64__)
#error "only the two 64-bit ABIs are described here; build any other with the NDK"
#endif

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#define FORMATS(text, first) __attribute__((format(printf, text, first)))
#ifdef __ANDROID__
#define BY_LIBC(bionic, glibc) bionic
#else
#define BY_LIBC(bionic, glibc) glibc
#endif

/* Types and errors */

typedef int pid_t, clockid_t, sig_atomic_t;
typedef unsigned uid_t, gid_t, id_t, mode_t;
typedef long ssize_t, off_t, time_t;

#define PRId64 "ld"
#define PRIu64 "lu"
#define PRIx64 "lx"
#define PATH_MAX 4096

int *BY_LIBC(__errno, __errno_location)(void);
#define errno (*BY_LIBC(__errno, __errno_location)())
#define ENOENT 2
#define EINTR 4
#define EAGAIN 11
#define ENOMEM 12
#define EEXIST 17
#define ENOTDIR 20
#define EISDIR 21
#define EINVAL 22
#define EFBIG 27
#define ESPIPE 29
#define EPIPE 32
#define ELOOP 40

/* Memory */

#define PROT_READ 1
#define MAP_PRIVATE 2
#define MAP_FAILED ((void *)-1)
#define MADV_HUGEPAGE 14

void *malloc(size_t);
void *calloc(size_t, size_t);
void *realloc(void *, size_t);
void free(void *);
int posix_memalign(void **, size_t, size_t);
void *mmap(void *, size_t, int, int, int, off_t);
int munmap(void *, size_t);
int madvise(void *, size_t, int);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));

/* Text */

#define FNM_CASEFOLD 0x10

void *memchr(const void *, int, size_t);
void *memrchr(const void *, int, size_t);
void *memmem(const void *, size_t, const void *, size_t);
int memcmp(const void *, const void *, size_t);
void *memcpy(void *, const void *, size_t);
void *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t);
size_t strlen(const char *);
int strcmp(const char *, const char *);
int strncmp(const char *, const char *, size_t);
char *strchr(const char *, int);
char *strrchr(const char *, int);
char *strstr(const char *, const char *);
size_t strspn(const char *, const char *);
size_t strcspn(const char *, const char *);
char *strsep(char **, const char *);
char *strdup(const char *);
char *strndup(const char *, size_t);
char *strerror(int);
char *strsignal(int);
int isalnum(int);
int isalpha(int);
int isdigit(int);
int isupper(int);
int isxdigit(int);
int fnmatch(const char *, const char *, int);

/* Numbers */

#define INFINITY __builtin_inff()
#define isfinite(value) __builtin_isfinite(value)

double strtod(const char *, char **);
long strtol(const char *, char **, int);
long long strtoll(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);
double ceil(double);
double floor(double);
double round(double);
double sqrt(double);
double fmin(double, double);
double fmax(double, double);
double ldexp(double, int);

/* Streams */

typedef struct bionic_stream FILE;
extern FILE *stdin, *stderr;
#define _IOFBF 0

FILE *fopen(const char *, const char *);
FILE *fdopen(int, const char *);
int fclose(FILE *);
int fflush(FILE *);
int setvbuf(FILE *, char *, int, size_t);
void flockfile(FILE *);
void funlockfile(FILE *);
ssize_t getline(char **, size_t *, FILE *);
int fputc(int, FILE *);
int fputs(const char *, FILE *);
int fprintf(FILE *, const char *, ...) FORMATS(2, 3);
int vfprintf(FILE *, const char *, va_list) FORMATS(2, 0);
int dprintf(int, const char *, ...) FORMATS(2, 3);
int snprintf(char *, size_t, const char *, ...) FORMATS(3, 4);
int vsnprintf(char *, size_t, const char *, va_list) FORMATS(3, 0);

/* Clocks */

#define CLOCK_MONOTONIC 1
#define CLOCK_PROCESS_CPUTIME_ID 2
#define CLOCK_THREAD_CPUTIME_ID 3
#define CLOCK_BOOTTIME 7

struct timespec {
    time_t tv_sec;
    long tv_nsec;
};

struct timeval {
    time_t tv_sec;
    long tv_usec;
};

int clock_gettime(clockid_t, struct timespec *);
int nanosleep(const struct timespec *, struct timespec *);

/* Signals and timers */

#define SIGHUP 1
#define SIGINT 2
#define SIGKILL 9
#define SIGPIPE 13
#define SIGTERM 15
#define SIGCHLD 17
#define SIGCONT 18
#define SIGSTOP 19
#define SIGURG 23
#define SIGXFSZ 25
#define NSIG 65
#define SIG_BLOCK 0
#define SIG_SETMASK 2
#define SIG_DFL ((sighandler_t)0)
#define SIG_IGN ((sighandler_t)1)
#define SA_RESTART 0x10000000
#define SIGEV_THREAD_ID 4

typedef void (*sighandler_t)(int);
typedef void *timer_t;

typedef struct {
    uint64_t bits[BY_LIBC(1, 16)];
} sigset_t;

struct sigaction {
#ifdef __ANDROID__
    int sa_flags;
#endif
    sighandler_t sa_handler;
    sigset_t sa_mask;
#ifndef __ANDROID__
    int sa_flags;
#endif
    void *unused;
};

typedef struct {
    int unused_head[4];
    pid_t si_pid;
    uint64_t unused_tail[13];
} siginfo_t;

struct sigevent {
    void *unused;
    int sigev_signo, sigev_notify;
    union {
        pid_t _tid;
        char whole[48];
    } _sigev_un;
};

struct itimerspec {
    struct timespec it_interval, it_value;
};

sighandler_t signal(int, sighandler_t);
int sigaction(int, const struct sigaction *, struct sigaction *);
int sigemptyset(sigset_t *);
int sigfillset(sigset_t *);
int sigaddset(sigset_t *, int);
int sigdelset(sigset_t *, int);
int sigprocmask(int, const sigset_t *, sigset_t *);
int pthread_sigmask(int, const sigset_t *, sigset_t *);
int kill(pid_t, int);
int raise(int);
int timer_create(clockid_t, struct sigevent *, timer_t *);
int timer_settime(timer_t, int, const struct itimerspec *, struct itimerspec *);
int timer_delete(timer_t);

/* Descriptors */

#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
#define O_RDONLY 0
#define O_WRONLY 1
#define O_RDWR 2
#define O_CREAT 0x40
#define O_NOCTTY 0x100
#define O_TRUNC 0x200
#define O_NONBLOCK 0x800
#define O_CLOEXEC 0x80000
#ifdef __aarch64__
#define O_TMPFILE 0x404000
#else
#define O_TMPFILE 0x410000
#endif
#define F_SETFL 4
#define F_DUPFD_CLOEXEC 1030
#define POLLIN 1
#define AF_UNIX 1
#define SOCK_STREAM 1
#define SOCK_CLOEXEC O_CLOEXEC
#define MSG_NOSIGNAL 0x4000
#define SHUT_RDWR 2
#define TCSANOW 0

struct pollfd {
    int fd;
    short events, revents;
};

struct termios {
    uint32_t opaque[BY_LIBC(9, 15)];
};

int open(const char *, int, ...);
int close(int);
ssize_t read(int, void *, size_t);
ssize_t pread(int, void *, size_t, off_t);
ssize_t write(int, const void *, size_t);
int fcntl(int, int, ...);
int dup2(int, int);
int pipe2(int[2], int);
int poll(struct pollfd *, BY_LIBC(unsigned, size_t), int);
int ppoll(struct pollfd *, BY_LIBC(unsigned, size_t), const struct timespec *, const sigset_t *);
int socketpair(int, int, int, int[2]);
ssize_t send(int, const void *, size_t, int);
int shutdown(int, int);
int isatty(int);
int posix_openpt(int);
int unlockpt(int);
int ptsname_r(int, char *, size_t);
int tcgetattr(int, struct termios *);
int tcsetattr(int, int, const struct termios *);
void cfmakeraw(struct termios *);

/* Files and folders */

#define F_OK 0
#define R_OK 4
#define AT_FDCWD (-100)
#define AT_SYMLINK_FOLLOW 0x400
#define FTW_PHYS 1
#define FTW_DEPTH BY_LIBC(4, 8)
#define S_ISDIR(mode) ((0xf000 & (mode)) == 0x4000)
#define S_ISREG(mode) ((0xf000 & (mode)) == 0x8000)

struct stat {
    uint64_t st_dev, st_ino;
#ifdef __aarch64__
    uint32_t st_mode, st_nlink, st_uid, st_gid;
    uint64_t unused_middle[2];
    off_t st_size;
    uint64_t unused_tail[9];
#else
    uint64_t st_nlink;
    uint32_t st_mode, st_uid, st_gid;
    uint32_t unused_middle[3];
    off_t st_size;
    uint64_t unused_tail[11];
#endif
};

typedef struct bionic_folder DIR;
struct FTW;

struct dirent {
    _Alignas(uint64_t) char unused[19];
    char d_name[256];
};

int stat(const char *, struct stat *);
int fstat(int, struct stat *);
int access(const char *, int);
int fchmod(int, mode_t);
int fchown(int, uid_t, gid_t);
int linkat(int, const char *, int, const char *, int);
int rename(const char *, const char *);
int unlink(const char *);
int remove(const char *);
ssize_t readlink(const char *, char *, size_t);
char *realpath(const char *, char *);
char *getcwd(char *, size_t);
int chdir(const char *);
int mkdir(const char *, mode_t);
char *mkdtemp(char *);
int mkostemp(char *, int);
DIR *opendir(const char *);
struct dirent *readdir(DIR *);
int closedir(DIR *);
int nftw(const char *, int (*)(const char *, const struct stat *, int, struct FTW *), int, int);

/* Processes */

#define P_ALL 0
#define P_PID 1
#define WNOHANG 1
#define WEXITED 4
#define WNOWAIT 0x1000000
#define WTERMSIG(status) (0x7f & (status))
#define WEXITSTATUS(status) (0xff & (status) >> 8)
/* The low bits are 0 after an exit, and all set for a process that is only stopped. */
#define WIFSIGNALED(status) (WTERMSIG(status) != 0 && WTERMSIG(status) != 0x7f)
#define RUSAGE_CHILDREN (-1)
#define RUSAGE_SELF 0
#define RUSAGE_THREAD 1
#define RLIMIT_CORE 4
#define PR_SET_PDEATHSIG 1
#define PR_SET_CHILD_SUBREAPER 36
#define _SC_CLK_TCK BY_LIBC(6, 2)
#define _SC_PAGESIZE BY_LIBC(39, 30)

struct rusage {
    struct timeval ru_utime, ru_stime;
    long ru_maxrss, unused[11], ru_nvcsw, ru_nivcsw;
};

struct rlimit {
    unsigned long rlim_cur, rlim_max;
};

extern char **environ;

char *getenv(const char *);
int setenv(const char *, const char *, int);
pid_t fork(void);
int execvp(const char *, char *const *);
_Noreturn void _exit(int);
_Noreturn void _Exit(int);
pid_t getpid(void);
pid_t getppid(void);
int setpgid(pid_t, pid_t);
pid_t wait(int *);
pid_t waitpid(pid_t, int *, int);
pid_t wait4(pid_t, int *, int, struct rusage *);
int waitid(int, id_t, siginfo_t *, int);
int getrusage(int, struct rusage *);
int setrlimit(int, const struct rlimit *);
int prctl(int, ...);
long sysconf(int);

/* Threads */

#ifdef __aarch64__
#define SYS_futex 98
#define SYS_tgkill 131
#define SYS_gettid 178
#else
#define SYS_futex 202
#define SYS_tgkill 234
#define SYS_gettid 186
#endif
#define FUTEX_WAIT_PRIVATE 128
#define FUTEX_WAKE_PRIVATE 129
/* clang-format off */
#define PTHREAD_MUTEX_INITIALIZER {{0}}
#define PTHREAD_RWLOCK_INITIALIZER {{0}}
/* clang-format on */

typedef struct {
    int64_t opaque[BY_LIBC(5, 6)];
} pthread_mutex_t;

typedef struct {
    int64_t opaque[7];
} pthread_rwlock_t;

long syscall(long, ...);
int pthread_mutex_lock(pthread_mutex_t *);
int pthread_mutex_unlock(pthread_mutex_t *);
int pthread_rwlock_rdlock(pthread_rwlock_t *);
int pthread_rwlock_wrlock(pthread_rwlock_t *);
int pthread_rwlock_unlock(pthread_rwlock_t *);

/* CPUs */

#define CPU_SETSIZE 1024

typedef struct {
    uint64_t words[CPU_SETSIZE / 64];
} cpu_set_t;

int sched_getaffinity(pid_t, size_t, cpu_set_t *);
int sched_setaffinity(pid_t, size_t, const cpu_set_t *);
int sched_getcpu(void);
int sched_yield(void);

static inline void CPU_ZERO(cpu_set_t *set)
{
    *set = (cpu_set_t){{0}};
}

static inline void CPU_SET(size_t cpu, cpu_set_t *set)
{
    if (cpu < CPU_SETSIZE)
        set->words[cpu / 64] |= UINT64_C(1) << cpu % 64;
}

static inline int CPU_ISSET(size_t cpu, const cpu_set_t *set)
{
    return cpu < CPU_SETSIZE && (set->words[cpu / 64] >> cpu % 64 & 1);
}

static inline int CPU_EQUAL(const cpu_set_t *left, const cpu_set_t *right)
{
    return memcmp(left, right, sizeof *left) == 0;
}

static inline void CPU_OR(cpu_set_t *either, const cpu_set_t *left, const cpu_set_t *right)
{
    for (size_t i = 0; i < CPU_SETSIZE / 64; i++)
        either->words[i] = left->words[i] | right->words[i];
}

static inline int CPU_COUNT(const cpu_set_t *set)
{
    int count = 0;
    for (size_t i = 0; i < CPU_SETSIZE / 64; i++)
        count += __builtin_popcountl(set->words[i]);
    return count;
}

/* Libraries */

#define RTLD_LAZY 1
#define RTLD_NOW 2
#define RTLD_NOLOAD 4
#define RTLD_GLOBAL 0x100
#define RTLD_DEFAULT ((void *)0)

void *dlopen(const char *, int);
void *dlsym(void *, const char *);
char *dlerror(void);

#undef FORMATS

#endif
