/* SPDX-License-Identifier: MIT */
/* Jobs on threads that really run at once, in great numbers, and where the host restricts us. */
#include <semaphore.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "../hand_counted.h"
#include "common.h"
#include "seccomp.h"

enum { WORKERS = 4, ROUNDS = 300, TURNS = 20 };

static peakprof_job shared[2];
static pthread_barrier_t barrier;

static void *help(void *index)
{
    char key[] = {(char)('a' + (long)index), '\0'};
    for (int round = 0; round < ROUNDS; round++) {
        pthread_barrier_wait(&barrier);
        for (int turn = 0; turn < TURNS; turn++) {
            peakprof_job_enter(shared[turn % 2]);
            peakprof_tag_int(key, turn);
            iterate("piece", 100);
            peakprof_job_leave(shared[turn % 2]);
            peakprof_job_end(peakprof_job_begin(peakprof_region_get("own")));
        }
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void crowd(void)
{
    pthread_t threads[WORKERS];
    pthread_barrier_init(&barrier, NULL, WORKERS + 1);
    for (long i = 0; i < WORKERS; i++)
        threads[i] = spawn(help, i);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < 2; i++)
            peakprof_job_leave(shared[i] = peakprof_job_begin(peakprof_region_get("crowd")));
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
        for (int i = 0; i < 2; i++)
            peakprof_job_end(shared[i]);
    }
    for (int i = 0; i < WORKERS; i++)
        join(threads[i]);
}

static peakprof_job contested[8];

/* Every call on a handle that others are ending and replacing. */
static void *meddle(void *seed)
{
    unsigned state = (unsigned)(long)seed;
    for (int i = 0; i < 50000; i++) {
        peakprof_job *place = &contested[rand_r(&state) % COUNT(contested)];
        peakprof_job job = __atomic_load_n(place, __ATOMIC_ACQUIRE);
        int choice = rand_r(&state) % 8;
        if (choice < 6) {
            peakprof_job_enter(job);
            peakprof_tag_int("i", i);
            peakprof_job_leave(job);
            continue;
        }
        if (choice == 6)
            peakprof_job_end(job);
        peakprof_job fresh = peakprof_job_begin(peakprof_region_get("contested"));
        CHECK(fresh);
        peakprof_job_leave(fresh);
        peakprof_job_cancel(__atomic_exchange_n(place, fresh, __ATOMIC_ACQ_REL));
    }
    return NULL;
}

static void riot(void)
{
    pthread_t threads[WORKERS];
    for (long i = 0; i < WORKERS; i++)
        threads[i] = spawn(meddle, i + 1);
    for (int i = 0; i < WORKERS; i++)
        join(threads[i]);
    for (size_t i = 0; i < COUNT(contested); i++)
        peakprof_job_cancel(contested[i]);
}

#ifdef __x86_64__
/* Between its enter and its leave, `visit` runs three instructions, and `counted` 2 * turns + 1. A
 * call into peakprof counts for nothing. */
void visit(peakprof_job job, long turns);
__asm__(".type counted, @function\n"
        "counted: .cfi_startproc\n"
        "1: dec %rdi; jnz 1b; ret\n"
        ".cfi_endproc; .size counted, . - counted\n"
        ".type visit, @function\n"
        "visit: .cfi_startproc\n"
        "push %rbx; push %rbp; push %rbp; .cfi_def_cfa_offset 32\n"
        "mov %rdi, %rbx; mov %rsi, %rbp\n"
        "call *peakprof_job_enter@GOTPCREL(%rip)\n"
        "mov %rbp, %rdi; call counted\n"
        "mov %rbx, %rdi; call *peakprof_job_leave@GOTPCREL(%rip)\n"
        "pop %rbp; pop %rbp; pop %rbx; .cfi_def_cfa_offset 8; ret\n"
        ".cfi_endproc; .size visit, . - visit\n"
        ".type begin_and_leave, @function\n"
        "begin_and_leave: .cfi_startproc\n"
        "push %rbx; .cfi_def_cfa_offset 16\n"
        "call *peakprof_job_begin@GOTPCREL(%rip)\n"
        "mov %rax, %rbx; mov %rax, %rdi; call *peakprof_job_leave@GOTPCREL(%rip)\n"
        "mov %rbx, %rax; pop %rbx; .cfi_def_cfa_offset 8; ret\n"
        ".cfi_endproc; .size begin_and_leave, . - begin_and_leave\n");
peakprof_job begin_and_leave(peakprof_region *region);

static peakprof_job moving[3];

static void *visit_all(void *index)
{
    pthread_barrier_wait(&barrier);
    for (int pass = 0; pass < 50; pass++) {
        for (long i = 0; i < 3; i++) {
            visit(moving[i], (i + 1) * 10000 + (long)index);
            LOOP(777);
        }
    }
    return NULL;
}

static void *end_one(void *index)
{
    peakprof_job_end(moving[(long)index]);
    return NULL;
}

static void by_hand(void)
{
    pthread_barrier_init(&barrier, NULL, 2);
    for (int i = 0; i < 3; i++)
        moving[i] = begin_and_leave(peakprof_region_get("moving"));
    pthread_t first = spawn(visit_all, 1);
    pthread_t second = spawn(visit_all, 2);
    join(first);
    join(second);
    for (long i = 3; i--;)
        join(spawn(end_one, i));
}
#else
static void by_hand(void)
{
}
#endif

static NAMED void read_request(long amount)
{
    spend(amount);
}

static NAMED void write_reply(long amount)
{
    spend(amount);
}

static void many(void)
{
    static peakprof_job jobs[30000];
    long count = strtol(arguments[2], NULL, 10);
    for (long i = 0; i < count; i++) {
        char text[32];
        jobs[i] = peakprof_job_begin(peakprof_region_get("many"));
        snprintf(text, sizeof(text), "/path/%ld/%.2f", i, (double)i / 7);
        peakprof_tag_string("path", text);
        iterate("parse", 10);
        read_request(10);
        peakprof_job_leave(jobs[i]);
    }
    for (long i = 0; i < count; i++) {
        peakprof_job_enter(jobs[i]);
        write_reply(i == 4321 ? 100000 : 10);
        peakprof_job_leave(jobs[i]);
    }
    for (long i = 0; i < count; i++)
        peakprof_job_end(jobs[i]);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
}

static NAMED void overlap(int count, long amount)
{
    peakprof_job jobs[500];
    for (int i = 0; i < count; i++) {
        jobs[i] = peakprof_job_begin(peakprof_region_get("sealed"));
        peakprof_tag_int("i", i);
        iterate("inner", amount);
        peakprof_job_leave(jobs[i]);
    }
    for (int i = 0; i < count; i++) {
        peakprof_job_enter(jobs[i]);
        peakprof_job_end(jobs[i]);
    }
}

/* After the first job, any system call kills the process. The lock and malloc would make one. */
static void sealed(void)
{
    static volatile int round;
    for (; round < 50; round++) {
        overlap(round ? 500 : 1, round);
        if (round == 0)
            CHECK(filter_calls(SYS_exit_group, SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS) == 0);
    }
    _exit(0);
}

static void forked(void)
{
    peakprof_job left = peakprof_job_begin(peakprof_region_get("parent"));
    peakprof_job_leave(left);
    peakprof_job inside = peakprof_job_begin(peakprof_region_get("parent"));
    pid_t child = fork();
    peakprof_job_leave(inside);
    peakprof_job_enter(left);
    peakprof_job_end(left);
    peakprof_job_end(inside);
    if (child == 0)
        peakprof_job_end(peakprof_job_begin(peakprof_region_get("child")));
    else
        CHECK(waitpid(child, NULL, 0) == child && printf("%d\n", child));
}

static NAMED void crunch(long long ns)
{
    for (long long until = cpu_ns() + ns; cpu_ns() < until;)
        spend(100000);
}

static void *finish_sampled(void *job)
{
    peakprof_job_enter(*(peakprof_job *)job);
    crunch(40000000);
    peakprof_job_leave(*(peakprof_job *)job);
    return NULL;
}

static void sampled(void)
{
    peakprof_job job = peakprof_job_begin(peakprof_region_get("sampled"));
    read_request(30000000);
    peakprof_job_leave(job);
    write_reply(30000000);
    usleep(100000);
    join(spawn(finish_sampled, (long)&job));
    peakprof_job_end(job);
}

static NAMED void fetch_row(long ms)
{
    usleep((useconds_t)ms * 1000);
    KEEP_FRAME();
}

static NAMED void *answer(void *job)
{
    peakprof_job_enter(*(peakprof_job *)job);
    fetch_row(150);
    peakprof_job_leave(*(peakprof_job *)job);
    return NULL;
}

static void waiting(void)
{
    for (int i = 0; i < 20; i++) {
        peakprof_job job = peakprof_job_begin(peakprof_region_get("waiting"));
        peakprof_job_leave(job);
        usleep(i == 5 ? 80000 : 5000);
        if (i == 12)
            join(spawn(answer, (long)&job));
        peakprof_job_end(job);
    }
}

static void *serve(void *job)
{
    peakprof_job_enter(*(peakprof_job *)job);
    write_reply(job == &shared[1] ? 30000000 : 10000);
    peakprof_job_end(*(peakprof_job *)job);
    return NULL;
}

/* Natively the slow job ends on the main thread, and under Valgrind on another. */
static void wandering(void)
{
    for (int i = 0; i < 30; i++) {
        peakprof_job *job = &shared[i == 17];
        peakprof_job_leave(*job = peakprof_job_begin(peakprof_region_get("wandering")));
        usleep(i == 9 ? 200000 : 0);
        if (i == 17 && strcmp(peakprof_backend_name(), "valgrind") == 0)
            join(spawn(serve, (long)job));
        else
            serve(job);
    }
}

static sem_t go, done;

/* It enters the first two of every four jobs that it is woken for. */
static void *assist(void *unused)
{
    for (int i = 0; i < 8; i++) {
        sem_wait(&go);
        peakprof_job job = i % 4 < 2 ? shared[0] : 0;
        peakprof_job_enter(job);
        LOOP(500000);
        peakprof_job_leave(job);
        sem_post(&done);
    }
    return unused;
}

static void assisted(void)
{
    sem_init(&go, 0, 0);
    sem_init(&done, 0, 0);
    pthread_t worker = spawn(assist, 0);
    for (int i = 0; i < 8; i++) {
        PEAKPROF_SCOPE("around");
        shared[0] = peakprof_job_begin(peakprof_region_get("assisted"));
        sem_post(&go);
        sem_wait(&done);
        peakprof_job_end(shared[0]);
    }
    join(worker);
}

static _Thread_local bool is_slow;

#ifdef SLOW_SET_UP
void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
{
    if (is_slow)
        sleep(1);
    is_slow = false;
    return (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
}
#endif

static void *arrive(void *enters)
{
    is_slow = true;
    if (enters)
        peakprof_job_enter(shared[0]);
    peakprof_job_end(shared[0]);
    if (is_slow)
        abort();
    return NULL;
}

static void newcomers(void)
{
    for (long enters = 0; enters < 2; enters++) {
        peakprof_job_leave(shared[0] = peakprof_job_begin(peakprof_region_get("handed")));
        join(spawn(arrive, enters));
    }
}

RUN_SCENARIOS(SCENARIO(newcomers), SCENARIO(assisted), SCENARIO(waiting), SCENARIO(wandering),
              SCENARIO(crowd), SCENARIO(riot), SCENARIO(by_hand), SCENARIO(many), SCENARIO(sealed),
              SCENARIO(forked), SCENARIO(sampled))
