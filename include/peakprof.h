/* SPDX-License-Identifier: MIT */
/* peakprof: find the worst iteration of code that has a deadline.
 *
 *     peakprof_region *step = peakprof_region_get("step");
 *     for (;;) {
 *         peakprof_region_begin(step);
 *         peakprof_tag_int("mode", mode);
 *         control_step();
 *         peakprof_region_end(step);
 *     }
 *
 * Link with -lpeakprof, run the program, then run peakprof-report. peakprof(7) lists the
 * PEAKPROF_* settings, which are read at the first call. -DPEAKPROF_DISABLE compiles every call
 * away and needs no library.
 *
 * Firmware for an M-profile Arm processor needs only this header: see the part for it below.
 *
 * Every function may be called from any thread, keeps errno, and is no cancellation point. Misuse
 * is counted, reported once, and otherwise ignored.
 *
 * "Real-time safe" below means no lock, no allocation and no I/O, and on the clock backend no
 * system call. It holds once the region is warm: registered or begun once on this thread. Such
 * calls may also be made from a signal handler; if the handler interrupted another peakprof call,
 * they are dropped and counted, after a few system calls to make sure. With PEAKPROF_SAMPLE_HZ, a
 * call takes a lock if the program has reset, handled or blocked the sampling signal. */
#ifndef PEAKPROF_H
#define PEAKPROF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct peakprof_region peakprof_region;

/* A plain value, to copy between threads as you like. 0 is no job, and calls on it do nothing. */
typedef uint64_t peakprof_job;

/* Costs are in the primary metric. Percentiles are within 1%. */
typedef struct peakprof_stats {
    size_t size; /* set to sizeof(peakprof_stats) before the call */
    uint64_t count;
    uint64_t min;
    uint64_t max;
    uint64_t sum;
    double mean;
    double stddev; /* of the population */
    uint64_t p50;
    uint64_t p90;
    uint64_t p99;
    uint64_t p999;
    uint64_t over_budget;
} peakprof_stats;

/* Valid until the callback returns. */
typedef struct peakprof_peak {
    size_t size; /* of this struct in the library at hand */
    const char *region;
    const char *thread; /* a report may give an unnamed thread another number */
    const char *metric;
    uint64_t cost;
    uint64_t iteration;
} peakprof_peak;

typedef void (*peakprof_peak_callback)(const peakprof_peak *peak, void *context);

#define PEAKPROF_NO_BUDGET UINT64_MAX

/* Internal. Firmware sends peakprof-run a request, then its data 4 bits at a time, then OVER. */
enum {
    PEAKPROF_GET_ = 16,
    PEAKPROF_BEGIN_,
    PEAKPROF_END_,
    PEAKPROF_CANCEL_,
    PEAKPROF_INT_,
    PEAKPROF_DOUBLE_,
    PEAKPROF_STRING_,
    PEAKPROF_BUDGET_,
    PEAKPROF_PAUSE_,
    PEAKPROF_RESUME_,
    PEAKPROF_NAME_,
    PEAKPROF_RESET_,
    PEAKPROF_JOB_,
    PEAKPROF_NULL_,
    PEAKPROF_OVER_ = 31
};

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#define PEAKPROF_FIRMWARE_
#endif

#if !defined(PEAKPROF_DISABLE) && !defined(PEAKPROF_FIRMWARE_)

/* Lazy binding would put the loader's work into a region's first iteration. */
#if defined(__has_attribute)
#if __has_attribute(noplt)
#define PEAKPROF_API __attribute__((visibility("default"), noplt))
#endif
#endif
#ifndef PEAKPROF_API
#define PEAKPROF_API __attribute__((visibility("default")))
#endif

/* The one handle for `name`, which is copied; never NULL. Takes a lock for a new name. */
PEAKPROF_API peakprof_region *peakprof_region_get(const char *name);

/* Optional. Names the calling thread (NULL keeps its name; 63 bytes are used) and warms every
 * region that exists so far on it. */
PEAKPROF_API void peakprof_thread_register(const char *name);

/* Optional. Releases the thread's counters as its exit would; its figures stay. */
PEAKPROF_API void peakprof_thread_unregister(void);

/* Opens an iteration. Regions nest and recurse, and an outer cost includes the inner ones. It must
 * end on this thread, and before any that began earlier; otherwise use a job, below.
 * Real-time safe. With PEAKPROF_CALLERS=1 it walks the stack as a peak does. */
PEAKPROF_API void peakprof_region_begin(peakprof_region *region);

/* Ends the open iteration and returns its cost, or 0 if nothing is measured.
 *
 * Real-time safe, also when it sets a peak on a call path where this thread has set one before.
 * The first peak on a new path, and any peak in a signal handler, walks the stack: that takes tens
 * of microseconds, a few system calls and peakprof's own lock, but no other, and may grow the
 * capture. It counts in no region. The capture also grows, once, if a region's costs on a thread
 * spread over more than 27 powers of two. Before glibc 2.35, a peak whose path leads through a
 * shared library makes system calls, to see that the library is still the same. */
PEAKPROF_API uint64_t peakprof_region_end(peakprof_region *region);

/* Drops the open iteration, which still uses up its number. Real-time safe. */
PEAKPROF_API void peakprof_region_cancel(peakprof_region *region);

/* A job is one iteration that is suspended, overlaps others or moves between threads: a request,
 * a coroutine, a task. Its time runs from begin to end. Its instructions, cycles, tree and tags are
 * those of the threads while they are inside it. A region's jobs are numbered as they begin.
 *
 * Begins one, with the calling thread inside. Returns 0 if it is not measured, as past the limit
 * of 16,384 open ones. All five calls are real-time safe once the process has begun a job, and the
 * region is warm. peakprof_job_end() has the same exceptions as peakprof_region_end(). */
PEAKPROF_API peakprof_job peakprof_job_begin(peakprof_region *region);
/* Call it before the job is suspended or handed over. A thread may leave its jobs in any order. */
PEAKPROF_API void peakprof_job_leave(peakprof_job job);
/* On any thread, and several may be inside at once. One that enters twice must leave twice. */
PEAKPROF_API void peakprof_job_enter(peakprof_job job);
/* On any thread, inside or not, once all others have left. Returns its cost, or 0. */
PEAKPROF_API uint64_t peakprof_job_end(peakprof_job job);
/* Ends it unrecorded. Other threads may still be inside, and leave as usual. */
PEAKPROF_API void peakprof_job_cancel(peakprof_job job);

/* The calling thread's work in between counts in none of its regions. They nest.
 * Real-time safe. */
PEAKPROF_API void peakprof_pause(void);
PEAKPROF_API void peakprof_resume(void);

/* Tags belong to the thread, and a peak records those in force at its end. A tag set inside an
 * iteration expires with the innermost one then open; set outside any, it holds until it is set
 * again. Keys and strings are copied, up to 255 bytes. Real-time safe. */
PEAKPROF_API void peakprof_tag_int(const char *key, int64_t value);
PEAKPROF_API void peakprof_tag_double(const char *key, double value);
PEAKPROF_API void peakprof_tag_string(const char *key, const char *value);

/* Iterations that begin from now on miss if `metric` ("ns", "instructions", ...) is over `limit`.
 * Returns 0, or -ENOENT if this run does not measure that metric; `peakprof-report check` then
 * refuses the capture. Real-time safe. */
PEAKPROF_API int peakprof_region_set_budget(peakprof_region *region, const char *metric,
                                            uint64_t limit);

/* The figures so far, of all threads together. Returns 0 or a negative errno. Takes a lock. */
PEAKPROF_API int peakprof_region_get_stats(peakprof_region *region, peakprof_stats *stats);

/* `callback` runs on a thread that has passed its own maximum in a region, outside the
 * measurement. It must return, and regions and tags inside it are dropped. NULL removes it. */
PEAKPROF_API void peakprof_on_peak(peakprof_peak_callback callback, void *context);

/* What is really in use: "valgrind", "papi", "perf", "clock" or "off", and the primary metric
 * ("none" when off). */
PEAKPROF_API const char *peakprof_backend_name(void);
PEAKPROF_API const char *peakprof_metric_name(void);

/* Writes a capture now, whole or not at all; `path` may use %p, %h and %q{VAR}. Returns 0 or a
 * negative errno. Other threads go on measuring. */
PEAKPROF_API int peakprof_dump(const char *path);

/* Forgets what was measured. Regions, budgets, tags and iteration numbers go on. */
PEAKPROF_API void peakprof_reset(void);

/* For the macros below. `site` is NULL, or caches the handle of a name that never changes. */
PEAKPROF_API peakprof_region *peakprof_begin_named(peakprof_region **site, const char *name);
PEAKPROF_API uint64_t peakprof_end_named(peakprof_region **site, const char *name);
PEAKPROF_API peakprof_region *peakprof_begin_scope(peakprof_region **site, const char *name,
                                                   peakprof_region **scope);
PEAKPROF_API void peakprof_end_scope(peakprof_region **region);

/* With PEAKPROF_BACKEND=off a handle is odd, and begin and end then cost no call. The empty asm
 * prevents a tail call, which would drop the caller's frame from the peak's stack. */
#if defined(__OPTIMIZE__) && !defined(PEAKPROF_BUILDING)
static __inline__ __attribute__((always_inline, artificial)) void
peakprof_begin_inline_(peakprof_region *region)
{
    if (__builtin_expect(!((uintptr_t)region & 1), 1))
        peakprof_region_begin(region);
    __asm__ __volatile__("");
}
static __inline__ __attribute__((always_inline, artificial)) uint64_t
peakprof_end_inline_(peakprof_region *region)
{
    uint64_t cost = __builtin_expect(!((uintptr_t)region & 1), 1) ? peakprof_region_end(region) : 0;
    __asm__ __volatile__("");
    return cost;
}
static __inline__ __attribute__((always_inline, artificial)) void
peakprof_job_enter_inline_(peakprof_job job)
{
    peakprof_job_enter(job);
    __asm__ __volatile__("");
}
static __inline__ __attribute__((always_inline, artificial)) void
peakprof_job_leave_inline_(peakprof_job job)
{
    peakprof_job_leave(job);
    __asm__ __volatile__("");
}
static __inline__ __attribute__((always_inline, artificial)) uint64_t
peakprof_job_end_inline_(peakprof_job job)
{
    uint64_t cost = peakprof_job_end(job);
    __asm__ __volatile__("");
    return cost;
}
#define peakprof_job_enter(...) peakprof_job_enter_inline_(__VA_ARGS__)
#define peakprof_job_leave(...) peakprof_job_leave_inline_(__VA_ARGS__)
#define peakprof_job_end(...) peakprof_job_end_inline_(__VA_ARGS__)
#define peakprof_region_begin(...) peakprof_begin_inline_(__VA_ARGS__)
#define peakprof_region_end(...) peakprof_end_inline_(__VA_ARGS__)
#endif

#define PEAKPROF_AT_SITE_(function, name)                                                          \
    do {                                                                                           \
        static peakprof_region *peakprof_site_;                                                    \
        function(__builtin_constant_p(name) ? &peakprof_site_ : NULL, name);                       \
        __asm__ __volatile__("");                                                                  \
    } while (0)

#define PEAKPROF_SCOPE_AS_(name, id)                                                               \
    static peakprof_region *peakprof_site_##id;                                                    \
    __attribute__((cleanup(peakprof_end_scope), unused)) peakprof_region *peakprof_scope_##id =    \
        peakprof_begin_scope(__builtin_constant_p(name) ? &peakprof_site_##id : NULL, name,        \
                             &peakprof_scope_##id)
#define PEAKPROF_SCOPE_WITH_(name, id) PEAKPROF_SCOPE_AS_(name, id)

/* Begin and end without a handle. A name that is no literal is looked up each time. */
#define PEAKPROF_BEGIN(name) PEAKPROF_AT_SITE_(peakprof_begin_named, name)
#define PEAKPROF_END(name) PEAKPROF_AT_SITE_(peakprof_end_named, name)
/* An iteration from here to the end of the enclosing block. */
#define PEAKPROF_SCOPE(name) PEAKPROF_SCOPE_WITH_(name, __COUNTER__)

#else

#define PEAKPROF_STUB_ static __inline__ __attribute__((always_inline, unused))

#ifndef PEAKPROF_DISABLE

/* Firmware, for `peakprof-run --target cortex-m4`. There is no library, no libc and no state: a
 * call only reads bytes of a constant array, and QEMU sees which. That is harmless on a real chip,
 * in any mode. Nothing comes back, so costs read as 0 and the backend as "off". Jobs are not
 * measured. */
#define PEAKPROF_SENDER_ static __attribute__((noinline, unused))

static const unsigned char peakprof_wire_[PEAKPROF_OVER_ + 1] __attribute__((unused)) = {0};

PEAKPROF_STUB_ void peakprof_signal_(unsigned index)
{
    unsigned ignored;
    __asm__ __volatile__("ldrb %0, [%1, %2]"
                         : "=l"(ignored)
                         : "l"(peakprof_wire_), "l"(index)
                         : "memory");
}

PEAKPROF_STUB_ void peakprof_send_bits_(uint32_t bits, int count)
{
    for (; count > 0; count -= 4, bits >>= 4)
        peakprof_signal_(bits & 15);
}

PEAKPROF_STUB_ void peakprof_send_wide_(uint64_t bits)
{
    peakprof_send_bits_((uint32_t)bits, 32);
    peakprof_send_bits_((uint32_t)(bits >> 32), 32);
}

/* Returns a hash of it. */
PEAKPROF_SENDER_ uint32_t peakprof_send_text_(const char *text)
{
    uint32_t hash = 2166136261U;
    if (!text) {
        peakprof_signal_(PEAKPROF_NULL_);
        return 0;
    }
    do {
        peakprof_send_bits_((unsigned char)*text, 8);
        hash = (hash ^ (unsigned char)*text) * 16777619U;
    } while (*text++);
    return hash;
}

PEAKPROF_SENDER_ void peakprof_send_(unsigned request, peakprof_region *region)
{
    peakprof_signal_(request);
    peakprof_send_bits_((uint32_t)(uintptr_t)region, 32);
    peakprof_signal_(PEAKPROF_OVER_);
}

PEAKPROF_SENDER_ peakprof_region *peakprof_region_get(const char *name)
{
    uint32_t handle;
    peakprof_signal_(PEAKPROF_GET_);
    handle = peakprof_send_text_(name) | 1;
    peakprof_send_bits_(handle, 32);
    peakprof_signal_(PEAKPROF_OVER_);
    return (peakprof_region *)(uintptr_t)handle;
}

PEAKPROF_SENDER_ void peakprof_thread_register(const char *name)
{
    if (!name)
        return;
    peakprof_signal_(PEAKPROF_NAME_);
    peakprof_send_text_(name);
    peakprof_signal_(PEAKPROF_OVER_);
}

PEAKPROF_SENDER_ void peakprof_tag_int(const char *key, int64_t value)
{
    peakprof_signal_(PEAKPROF_INT_);
    peakprof_send_text_(key);
    peakprof_send_wide_((uint64_t)value);
    peakprof_signal_(PEAKPROF_OVER_);
}

PEAKPROF_SENDER_ void peakprof_tag_double(const char *key, double value)
{
    union {
        double number;
        uint64_t bits;
    } both;
    both.number = value;
    peakprof_signal_(PEAKPROF_DOUBLE_);
    peakprof_send_text_(key);
    peakprof_send_wide_(both.bits);
    peakprof_signal_(PEAKPROF_OVER_);
}

PEAKPROF_SENDER_ void peakprof_tag_string(const char *key, const char *value)
{
    peakprof_signal_(PEAKPROF_STRING_);
    peakprof_send_text_(key);
    peakprof_send_text_(value);
    peakprof_signal_(PEAKPROF_OVER_);
}

PEAKPROF_SENDER_ int peakprof_region_set_budget(peakprof_region *region, const char *metric,
                                                uint64_t limit)
{
    peakprof_signal_(PEAKPROF_BUDGET_);
    peakprof_send_bits_((uint32_t)(uintptr_t)region, 32);
    peakprof_send_text_(metric);
    peakprof_send_wide_(limit);
    peakprof_signal_(PEAKPROF_OVER_);
    return 0;
}

/* clang-format off */
PEAKPROF_SENDER_ void peakprof_region_begin(peakprof_region *region) { peakprof_send_(PEAKPROF_BEGIN_, region); }
PEAKPROF_SENDER_ uint64_t peakprof_region_end(peakprof_region *region) { peakprof_send_(PEAKPROF_END_, region); return 0; }
PEAKPROF_SENDER_ void peakprof_region_cancel(peakprof_region *region) { peakprof_send_(PEAKPROF_CANCEL_, region); }
PEAKPROF_SENDER_ void peakprof_pause(void) { peakprof_send_(PEAKPROF_PAUSE_, NULL); }
PEAKPROF_SENDER_ void peakprof_resume(void) { peakprof_send_(PEAKPROF_RESUME_, NULL); }
PEAKPROF_SENDER_ void peakprof_reset(void) { peakprof_send_(PEAKPROF_RESET_, NULL); }
PEAKPROF_SENDER_ peakprof_job peakprof_job_begin(peakprof_region *region) { peakprof_send_(PEAKPROF_JOB_, region); return 0; }
PEAKPROF_SENDER_ peakprof_region *peakprof_begin_named_(const char *name) { peakprof_region *region = peakprof_region_get(name); peakprof_send_(PEAKPROF_BEGIN_, region); return region; }
PEAKPROF_SENDER_ void peakprof_end_named_(const char *name) { peakprof_send_(PEAKPROF_END_, peakprof_region_get(name)); }
PEAKPROF_STUB_ void peakprof_end_scope_(peakprof_region **region) { peakprof_region_end(*region); }
/* clang-format on */

#define PEAKPROF_SCOPE_AS_(name, id)                                                               \
    __attribute__((cleanup(peakprof_end_scope_), unused)) peakprof_region *peakprof_scope_##id =   \
        peakprof_begin_named_(name)
#define PEAKPROF_SCOPE_WITH_(name, id) PEAKPROF_SCOPE_AS_(name, id)

#define PEAKPROF_BEGIN(name) ((void)peakprof_begin_named_(name))
#define PEAKPROF_END(name) peakprof_end_named_(name)
#define PEAKPROF_SCOPE(name) PEAKPROF_SCOPE_WITH_(name, __COUNTER__)

#else /* PEAKPROF_DISABLE */

/* clang-format off */
PEAKPROF_STUB_ peakprof_region *peakprof_region_get(const char *name) { static char handle; (void)name; return (peakprof_region *)&handle; }
PEAKPROF_STUB_ void peakprof_thread_register(const char *name) { (void)name; }
PEAKPROF_STUB_ void peakprof_region_begin(peakprof_region *region) { (void)region; }
PEAKPROF_STUB_ uint64_t peakprof_region_end(peakprof_region *region) { (void)region; return 0; }
PEAKPROF_STUB_ void peakprof_region_cancel(peakprof_region *region) { (void)region; }
PEAKPROF_STUB_ peakprof_job peakprof_job_begin(peakprof_region *region) { (void)region; return 0; }
PEAKPROF_STUB_ void peakprof_pause(void) {}
PEAKPROF_STUB_ void peakprof_resume(void) {}
PEAKPROF_STUB_ void peakprof_tag_int(const char *key, int64_t value) { (void)key; (void)value; }
PEAKPROF_STUB_ void peakprof_tag_double(const char *key, double value) { (void)key; (void)value; }
PEAKPROF_STUB_ void peakprof_tag_string(const char *key, const char *value) { (void)key; (void)value; }
PEAKPROF_STUB_ int peakprof_region_set_budget(peakprof_region *region, const char *metric, uint64_t limit) { (void)region; (void)metric; (void)limit; return 0; }
PEAKPROF_STUB_ void peakprof_reset(void) {}
/* clang-format on */

#define PEAKPROF_BEGIN(name) ((void)(name))
#define PEAKPROF_END(name) ((void)(name))
#define PEAKPROF_SCOPE(name) ((void)(name))

#endif

/* clang-format off */
PEAKPROF_STUB_ void peakprof_thread_unregister(void) {}
PEAKPROF_STUB_ void peakprof_job_leave(peakprof_job job) { (void)job; }
PEAKPROF_STUB_ void peakprof_job_enter(peakprof_job job) { (void)job; }
PEAKPROF_STUB_ uint64_t peakprof_job_end(peakprof_job job) { (void)job; return 0; }
PEAKPROF_STUB_ void peakprof_job_cancel(peakprof_job job) { (void)job; }
PEAKPROF_STUB_ void peakprof_on_peak(peakprof_peak_callback callback, void *context) { (void)callback; (void)context; }
PEAKPROF_STUB_ const char *peakprof_backend_name(void) { return "off"; }
PEAKPROF_STUB_ const char *peakprof_metric_name(void) { return "none"; }
PEAKPROF_STUB_ int peakprof_dump(const char *path) { (void)path; return 0; }
/* clang-format on */

PEAKPROF_STUB_ int peakprof_region_get_stats(peakprof_region *region, peakprof_stats *stats)
{
    (void)region;
    if (stats) {
        size_t size = stats->size;
        size_t at = size < sizeof(*stats) ? size : sizeof(*stats);
        while (at--) /* with no call of memset */
            ((volatile char *)stats)[at] = 0;
        stats->size = size;
    }
    return 0;
}

#endif

#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && __cplusplus >= 201103L
#define PEAKPROF_MEMBER_ inline __attribute__((always_inline, artificial))

extern "C++" {
namespace peakprof
{

/* Owns a job, which ends with it unless it has ended before. It moves, but does not copy. */
class job
{
  public:
    /* The calling thread is inside a job while this lives. */
    class visit
    {
      public:
        PEAKPROF_MEMBER_ explicit visit(peakprof_job handle) noexcept : job_(handle)
        {
            peakprof_job_enter(job_);
        }
        PEAKPROF_MEMBER_ explicit visit(const job &owner) noexcept : job_(owner.get())
        {
            peakprof_job_enter(job_);
        }
        visit(const visit &) = delete;
        visit &operator=(const visit &) = delete;
        PEAKPROF_MEMBER_ ~visit()
        {
            peakprof_job_leave(job_);
        }

      private:
        peakprof_job job_;
    };

    job() noexcept = default;
    /* These begin one, with the calling thread inside. */
    PEAKPROF_MEMBER_ explicit job(peakprof_region *region) noexcept
        : job_(peakprof_job_begin(region))
    {
    }
    PEAKPROF_MEMBER_ explicit job(const char *name) noexcept
        : job_(peakprof_job_begin(peakprof_region_get(name)))
    {
    }
    PEAKPROF_MEMBER_ job(job &&other) noexcept : job_(other.release())
    {
    }
    PEAKPROF_MEMBER_ job &operator=(job &&other) noexcept
    {
        peakprof_job taken = other.release();
        end();
        job_ = taken;
        return *this;
    }
    PEAKPROF_MEMBER_ ~job()
    {
        end();
    }

    PEAKPROF_MEMBER_ void enter() const noexcept
    {
        peakprof_job_enter(job_);
    }
    PEAKPROF_MEMBER_ void leave() const noexcept
    {
        peakprof_job_leave(job_);
    }
    PEAKPROF_MEMBER_ uint64_t end() noexcept
    {
        return peakprof_job_end(release());
    }
    PEAKPROF_MEMBER_ void cancel() noexcept
    {
        peakprof_job_cancel(release());
    }
    PEAKPROF_MEMBER_ peakprof_job get() const noexcept
    {
        return job_;
    }
    /* The caller must end it. */
    PEAKPROF_MEMBER_ peakprof_job release() noexcept
    {
        peakprof_job released = job_;
        job_ = 0;
        return released;
    }

  private:
    peakprof_job job_ = 0;
};

} // namespace peakprof
}
#endif

#endif
