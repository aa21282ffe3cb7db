/* scenes NAME [ARGUMENT...]: things that programs do, and that a recorder must survive. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* Tests count the calls of this. */
static void mark(void)
{
	__asm__ volatile("");
}

static void marks(long count)
{
	void (*volatile indirect)(void) = mark;
	while (count--)
		indirect();
}

static void say(const char *line)
{
	puts(line);
	fflush(stdout);
}

static pthread_barrier_t all_started;

static void *marking_thread(void *count)
{
	pthread_barrier_wait(&all_started);
	marks((long)count);
	return NULL;
}

/* threads COUNT MARKS: thread i, from 1, makes i * MARKS marks. */
static void threads(char **args)
{
	long count = atol(args[0]);
	pthread_t *all = calloc(count, sizeof(*all));
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 64 << 10);
	pthread_barrier_init(&all_started, NULL, count + 1);
	for (long i = 0; i < count; i++)
		if (pthread_create(&all[i], &small, marking_thread,
				   (void *)((i + 1) * atol(args[1]))))
			exit(1);
	pthread_setname_np(all[0], "named");
	pthread_barrier_wait(&all_started);
	for (long i = 0; i < count; i++)
		pthread_join(all[i], NULL);
	free(all);
}

static atomic_int baton;

static void *second_runner(void *unused)
{
	for (baton = 1; baton != 2;)
		continue;
	return unused;
}

/* relay: each of two threads spins until the other has run, so one must be preempted. */
static void relay(char **args)
{
	pthread_t thread;
	pthread_create(&thread, NULL, second_runner, args);
	while (baton != 1)
		continue;
	baton = 2;
	pthread_join(thread, NULL);
}

static void *exec_thread(void *args)
{
	execv("/proc/self/exe", args);
	return NULL;
}

/* family: a child makes 2 marks, and 3 more after an exec from its second thread. */
static void family(char **args)
{
	(void)args;
	marks(1);
	if (!fork()) {
		marks(2);
		const char *again[] = { "again", "marks", "3", NULL };
		pthread_t thread;
		pthread_create(&thread, NULL, exec_thread, again);
		pthread_join(thread, NULL);
	}
	wait(NULL);
}

static void just_marks(char **args)
{
	marks(atol(args[0]));
}

/* wait MARKS: makes them before and after it reads a line. */
static void wait_for_line(char **args)
{
	marks(atol(args[0]));
	say("ready");
	getchar();
	marks(atol(args[0]));
	say("done");
}

/* spin MARKS: makes them, sets the mapped file `flag` and loops, with no system call. */
static void spin(char **args)
{
	atomic_char *flag = mmap(NULL, 1, PROT_WRITE, MAP_SHARED, open("flag", O_RDWR), 0);
	marks(atol(args[0]));
	for (*flag = 1;;)
		continue;
}

static void daemonise(char **args)
{
	if (fork())
		return;
	setsid();
	close(STDERR_FILENO);
	wait_for_line(args);
}

/* shed COMMAND...: close every descriptor and give up root, then exec. */
static void shed(char **args)
{
	for (int fd = 3; fd < 70000; fd++)
		close(fd);
	syscall(SYS_close_range, 3, ~0u, 0);
	if (!getuid() && (setgid(65534) || setuid(65534)))
		exit(1);
	if (!fork())
		execvp(args[0], args);
	wait(NULL);
}

static void copy_over(const char *from, const char *to)
{
	char bytes[4096];
	int in = open(from, O_RDONLY), out = open(to, O_WRONLY | O_CREAT | O_TRUNC, 0700);
	for (ssize_t size; (size = read(in, bytes, sizeof(bytes))) > 0;)
		if (write(out, bytes, size) != size)
			exit(1);
	close(in);
	close(out);
}

/* plugins LIBRARY...: load each in turn from one inode, and then delete that. */
static void plugins(char **args)
{
	for (; *args; args++) {
		copy_over(*args, "loaded.so");
		void *library = dlopen("./loaded.so", RTLD_NOW);
		printf("%d\n", ((int (*)(void))dlsym(library, "work"))());
		dlclose(library);
	}
	unlink("loaded.so");
}

static volatile sig_atomic_t ticks;

static void tick(int number)
{
	(void)number;
	ticks++;
}

/* timer: signals arrive in a loop and in a system call. Prints how many, and the marks. */
static void timer(char **args)
{
	(void)args;
	signal(SIGALRM, tick);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 500 }, { 0, 500 } }, NULL);
	long count = 0;
	for (; ticks < 3; count++)
		mark();
	while (ticks < 6)
		pause();
	signal(SIGALRM, SIG_IGN);
	printf("%d %ld\n", ticks, count);
}

static int descend(long depth) /* NOLINT(misc-no-recursion) */
{
	volatile char frame[4096] = "";
	return depth ? descend(depth - 1) + frame[0] : 0;
}

/* stack MEBIBYTES */
static void stack(char **args)
{
	descend(atol(args[0]) * 256);
}

/* Neighbours differ, so they cannot merge. */
static void mappings(char **args)
{
	for (long i = atol(args[0]); i > 0; i--)
		if (mmap(NULL, 1, i % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			 0) == MAP_FAILED)
			exit(2);
}

static void old_clock(char **args)
{
	(void)args;
	printf("%d\n", ((long (*)(long *))0xffffffffff600400)(NULL) > 0);
}

static void unknown_call(char **args)
{
	printf("%d\n", syscall(atol(args[0])) < 0 && errno == ENOSYS);
}

/* surroundings: print all that a process inherits. */
static void surroundings(char **args)
{
	char name[16] = "";
	pthread_getname_np(pthread_self(), name, sizeof(name));
	printf("%s %s %s %lu\n", args[-2], name, (char *)getauxval(AT_EXECFN),
	       getauxval(AT_PAGESZ));
	for (char **setting = environ; *setting; setting++)
		puts(*setting);
	for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
		struct rlimit limit = { 0 };
		getrlimit(resource, &limit);
		printf("limit %d: %lu %lu\n", resource, limit.rlim_cur, limit.rlim_max);
	}
	for (int fd = 0; fd < 100; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			printf("descriptor %d\n", fd);
	sigset_t blocked;
	sigprocmask(SIG_BLOCK, NULL, &blocked);
	for (int number = 1; number < 32; number++) {
		struct sigaction action = { 0 };
		sigaction(number, NULL, &action);
		printf("%d%d", sigismember(&blocked, number), action.sa_handler == SIG_IGN);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(char **args);
	} scenes[] = {
		{ "threads", threads },
		{ "family", family },
		{ "marks", just_marks },
		{ "wait", wait_for_line },
		{ "spin", spin },
		{ "daemon", daemonise },
		{ "shed", shed },
		{ "plugins", plugins },
		{ "vsyscall", old_clock },
		{ "timer", timer },
		{ "relay", relay },
		{ "mappings", mappings },
		{ "stack", stack },
		{ "syscall", unknown_call },
		{ "surroundings", surroundings },
	};
	for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(scenes[0]); i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].play(argv + 2);
			return 0;
		}
	}
	return 2;
}
