/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "names.h"

#include <pub_tool_vkiscnums.h>

#include "base/message.h"
#include "base/text.h"
#include "engine/map.h"
#include "vgtool/core/guest.h"
#include "vgtool/core/imports.h"
#include "vgtool/core/stubs.h"
#include "vgtool/core/symbols.h"

const struct pp_hazard_name pp_denormal_arithmetic = {"denormal", PP_HAZARD_DENORMAL, 0};

/* Symbols without the underscores of a reserved name. Of a function's names, the first here is
 * used. */
static const struct family {
    enum pp_hazard_kind kind;
    unsigned traits;
    const char *name; /* NULL if that is each symbol */
    const char *symbols;
} families[] = {
    {PP_HAZARD_ALLOCATION, 0, NULL,
     "malloc calloc realloc reallocarray posix_memalign aligned_alloc memalign valloc pvalloc "
     "mallocx rallocx xallocx"},
    {PP_HAZARD_ALLOCATION, PP_HARMLESS_WITH_NULL, NULL,
     "free free_sized free_aligned_sized dallocx sdallocx"},
    {PP_HAZARD_ALLOCATION, 0, "operator new", "Znwm ZnwmRK* ZnwmSt*"},
    {PP_HAZARD_ALLOCATION, 0, "operator new[]", "Znam ZnamRK* ZnamSt*"},
    {PP_HAZARD_ALLOCATION, PP_HARMLESS_WITH_NULL, "operator delete",
     "ZdlPv ZdlPvm* ZdlPvRK* ZdlPvSt*"},
    {PP_HAZARD_ALLOCATION, PP_HARMLESS_WITH_NULL, "operator delete[]",
     "ZdaPv ZdaPvm* ZdaPvRK* ZdaPvSt*"},
    {PP_HAZARD_LOCK, 0, NULL,
     "pthread_mutex_lock pthread_mutex_timedlock pthread_mutex_clocklock pthread_spin_lock "
     "pthread_rwlock_rdlock pthread_rwlock_timedrdlock pthread_rwlock_clockrdlock "
     "pthread_rwlock_wrlock pthread_rwlock_timedwrlock pthread_rwlock_clockwrlock "
     "pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait pthread_barrier_wait "
     "pthread_join pthread_timedjoin_np pthread_clockjoin_np sem_wait sem_timedwait sem_clockwait "
     "mtx_lock mtx_timedlock cnd_wait cnd_timedwait thrd_join flockfile omp_set_lock "
     "omp_set_nest_lock GOMP_critical_start GOMP_critical_name_start GOMP_atomic_start "
     "GOMP_ordered_start"},
    {PP_HAZARD_LOCK, 0, "__kmpc_critical", "kmpc_critical kmpc_critical_with_hint"},
    {PP_HAZARD_LOCK, 0, "__kmpc_ordered", "kmpc_ordered"},
    {PP_HAZARD_LOCK, PP_RUNS_TASKS, NULL, "GOMP_barrier"},
    {PP_HAZARD_LOCK, PP_RUNS_TASKS, "__kmpc_barrier", "kmpc_barrier"},
    {PP_HAZARD_LOCK, 0, "__cxa_guard_acquire", "cxa_guard_acquire"},
    /* Rust's, in its older mangling and its newer. Optimised code calls only the first three. */
    {PP_HAZARD_LOCK, PP_ONLY_IF_TAKEN, "Mutex::lock", "*3std3sys*5Mutex14lock_contended*"},
    {PP_HAZARD_LOCK, PP_ONLY_IF_TAKEN, "RwLock::read", "*3std3sys*6RwLock14read_contended*"},
    {PP_HAZARD_LOCK, PP_ONLY_IF_TAKEN, "RwLock::write", "*3std3sys*6RwLock15write_contended*"},
    {PP_HAZARD_LOCK, 0, "Mutex::lock",
     "*ZN3std4sync*14Mutex$LT$T$GT$4lock17h* *RNvM*3std4sync*INtB*_5Mutex*E4lock*"},
    {PP_HAZARD_LOCK, 0, "RwLock::read",
     "*ZN3std4sync*15RwLock$LT$T$GT$4read17h* *RNvM*3std4sync*INtB*_6RwLock*E4read*"},
    {PP_HAZARD_LOCK, 0, "RwLock::write",
     "*ZN3std4sync*15RwLock$LT$T$GT$5write17h* *RNvM*3std4sync*INtB*_6RwLock*E5write*"},
    /* These lock their stream, or their state, with no call. */
    {PP_HAZARD_LOCK, PP_TRANSPARENT, NULL,
     "printf fprintf vprintf vfprintf puts fputs putchar fputc putc fwrite fread fgets fflush "
     "getchar fgetc getc ungetc getline getdelim scanf fscanf fopen fclose fseek fseeko ftell "
     "ftello rewind perror rand random srand srandom localtime localtime_r gmtime gmtime_r mktime"},
    {PP_HAZARD_LOCK, PP_TRANSPARENT, "scanf", "isoc99_scanf isoc23_scanf"},
    {PP_HAZARD_LOCK, PP_TRANSPARENT, "fscanf", "isoc99_fscanf isoc23_fscanf"},
    {PP_HAZARD_LOCK, PP_TRANSPARENT, "fread", "fread_chk"},
    {PP_HAZARD_LOCK, PP_TRANSPARENT, "fgets", "fgets_chk"},
    {PP_HAZARD_LOCK, PP_TRANSPARENT, "vprintf", "vprintf_chk"},
    {PP_HAZARD_LOCK, PP_TRANSPARENT, "printf", "printf_chk"},
    {PP_HAZARD_LOCK, PP_TRANSPARENT, "fprintf", "fprintf_chk"},
    {PP_HAZARD_LOCK, PP_TRANSPARENT, "vfprintf", "vfprintf_chk"},
    {PP_HAZARD_EXCEPTION, 0, "__cxa_throw", "cxa_throw"},
    {PP_HAZARD_EXCEPTION, 0, "__cxa_rethrow", "cxa_rethrow"},
    {PP_HAZARD_EXCEPTION, 0, "std::rethrow_exception", "ZSt17rethrow_exception*"},
    {PP_HAZARD_EXCEPTION, 0, "_Unwind_RaiseException", "Unwind_RaiseException"},
    /* All that shows of a throw in a stripped program that has its own unwinder. */
    {PP_HAZARD_EXCEPTION, PP_ONLY_FROM_UNNAMED, NULL, "_dl_find_object"},
    {PP_HAZARD_EXCEPTION, PP_UNLISTED, NULL,
     "cxa_allocate_exception cxa_end_catch cxa_begin_catch Unwind_Resume cxa_guard_release"},
};

static struct pp_map by_symbol; /* by its hash */
static struct pp_map by_function;

static const char *copy_of(struct pp_span text)
{
    char *copy = PP_NEW(char, text.length + 1);
    pp_copy(copy, text.length + 1, text);
    return copy;
}

struct entry {
    struct pp_hazard_name hazard;
    const char *pattern;
};
static struct entry *entries;
static size_t entry_count;

static void list_entries(void)
{
    for (size_t i = 0; i < PP_COUNT(families); i++) {
        for (struct pp_span rest = pp_span_of(families[i].symbols); rest.length;) {
            const char *symbol = copy_of(pp_split(&rest, " "));
            PP_RESIZE(entries, entry_count + 1);
            entries[entry_count++] = (struct entry){{families[i].name ? families[i].name : symbol,
                                                     families[i].kind, families[i].traits},
                                                    symbol};
        }
    }
    for (size_t i = 0; i < entry_count; i++)
        pp_map_set(&by_symbol, pp_hash_text(pp_span_of(entries[i].pattern)), &entries[i]);
}

static const struct entry *find(const char *symbol)
{
    static const char *const prefixes[] = {"je_", "tc_", "mi_"};
    const char *whole = symbol;
    if (!entries)
        list_entries();
    /* A program may well have a `_free` of its own. */
    while (*symbol == '_' && !(symbol[1] >= 'a' && symbol == whole))
        symbol++;
    struct pp_span rest = pp_span_of(symbol);
    struct pp_span name = pp_split(&rest, "@");
    const struct entry *found = pp_map_get(&by_symbol, pp_hash_text(name));
    for (size_t i = 0; i < PP_COUNT(prefixes) && !found; i++) {
        if (!pp_has_prefix(name, prefixes[i]))
            continue;
        found = pp_map_get(&by_symbol, pp_hash_text(pp_skip(name, 3)));
        return found && found->hazard.kind == PP_HAZARD_ALLOCATION ? found : NULL;
    }
    /* Patterns are slow, so a symbol meets only those of its language, by their first letter. */
    bool is_rust = pp_has_prefix(name, "ZN3std") || pp_has_prefix(name, "RNvM");
    const char *letter = is_rust ? "*" : symbol[0] == 'Z' && symbol[1] != 'N' ? "Z" : "";
    for (size_t i = 0; i < entry_count && !found && *letter; i++)
        if (entries[i].pattern[0] == *letter && VG_(string_match)(entries[i].pattern, symbol))
            found = &entries[i];
    return found;
}

const struct pp_hazard_name *pp_hazard_at(Addr entry)
{
    struct pp_symbol symbol = pp_symbol_at(entry);
    const struct entry *best = symbol.name ? find(symbol.name) : NULL;
    for (const HChar **alias = symbol.aliases; alias && *alias; alias++) {
        const struct entry *found = find(*alias);
        if (found && (!best || found < best))
            best = found;
    }
    return best ? &best->hazard : NULL;
}

void pp_hazard_names_learn(const struct pp_function *function, Addr entry)
{
    const struct pp_hazard_name *hazard = pp_hazard_at(entry);
    if (hazard)
        pp_map_set_number(&by_function, (uintptr_t)function, (uintptr_t)hazard);
}

const struct pp_hazard_name *pp_hazard_of(const struct pp_function *function)
{
    return function ? pp_map_get(&by_function, (uintptr_t)function) : NULL;
}

const struct pp_hazard_name *pp_hazard_as_called(const struct pp_hazard_name *hazard, Addr resume)
{
    Addr slot = pp_slot_called_before(resume);
    const char *import = slot ? pp_import_name(slot) : NULL;
    const struct entry *found = import ? find(import) : NULL;
    return found && found->hazard.kind == hazard->kind ? &found->hazard : hazard;
}

const struct pp_hazard_name *pp_hazard_of_syscall(UInt number)
{
    static const struct {
        UInt number;
        const char *name;
    } known[] = {
#include "syscall_names.h"
    };
    static struct pp_map by_number;
    struct pp_hazard_name *hazard = pp_map_get(&by_number, number + 1ULL);
    if (hazard)
        return hazard;
    char name[32];
    pp_format(name, sizeof(name), "syscall_%u", number);
    for (size_t i = 0; i < PP_COUNT(known); i++)
        if (known[i].number == number)
            PP_COPY(name, known[i].name);
    hazard = PP_NEW(struct pp_hazard_name, 1);
    unsigned traits = number == __NR_futex || number == __NR_sched_yield ? PP_WAY_TO_WAIT : 0;
    *hazard = (struct pp_hazard_name){copy_of(pp_span_of(name)), PP_HAZARD_SYSCALL, traits};
    pp_map_set(&by_number, number + 1ULL, hazard);
    return hazard;
}

bool pp_syscall_is_clock_read(UInt number, const UWord *arguments, Addr address)
{
    /* A bit for each clock that the vDSO has: all but those of CPU time and of alarms. */
    enum { QUICK_CLOCKS = 0x8f3, CLOCKS = 12 };
    bool takes_clock = number == __NR_clock_gettime || number == __NR_clock_getres;
    if (takes_clock ? (UInt)arguments[0] >= CLOCKS || !(QUICK_CLOCKS >> (UInt)arguments[0] & 1)
                    : number != __NR_gettimeofday && number != __NR_time && number != __NR_getcpu)
        return false;
    const HChar *name;
    if (!VG_(get_fnname_raw)(VG_(current_DiEpoch)(), address, &name))
        return true;
    while (*name == '_')
        name++;
    static const char *const readers[] = {"*clock_get*",  "*gettimeofday*", "time",
                                          "time_syscall", "*getcpu*",       "*timespec_get*"};
    for (size_t i = 0; i < PP_COUNT(readers); i++)
        if (VG_(string_match)(readers[i], name))
            return true;
    return false;
}
