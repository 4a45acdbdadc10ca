/* SPDX-License-Identifier: MIT */
/* Hooks each file as it is loaded, before any of its code has run. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/process.h"
#include "calls.h"
#include "children.h"
#include "format/warning.h"
#include "lib/stacks/loaded_files.h"
#include "lib/startup.h"
#include "patch.h"
#include "recorder/capture/open.h"
#include "settings/table.h"

struct file {
    struct file *next;
    const void *headers; /* NULL once it is gone, and this is free for another */
    struct pp_stubs *stubs;
    bool is_seen;
};

/* All of these are under the loader's lock. */
static struct file *files;
static char folder[PP_PATH_SIZE];
static struct pp_plan_request request;
static bool is_starting;
static bool sees_exit;
static bool is_ours; /* what is being loaded, as PAPI is */
static const volatile struct r_debug *loaders_list = &_r_debug;

/* A process that the run has left behind goes on in peace. */
static bool run_is_over(void)
{
    struct pp_file_info info;
    return !folder[0] || pp_file_inspect(-1, folder, &info) == -ENOENT;
}

static void refuse(const char *what, const char *reason)
{
    pp_warn(PP_WARNING_UNMEASURED, "--function cannot hook %s: %s; the program runs on unhooked.",
            what, reason);
}

/* A file that is loaded later has not been relocated yet, so its choosers cannot run. */
static const struct pp_plan *ask_with_choices(const struct pp_object *object,
                                              const struct pp_plan *plan)
{
    size_t size = plan->count * sizeof(struct pp_choice);
    struct pp_choice *choices = pp_host_map(-1, 0, size);
    if (!choices)
        return NULL;
    for (const struct pp_planned_function *each = plan->functions;
         each < plan->functions + plan->count; each++) {
        if (each->role != PP_ROLE_CHOOSER)
            continue;
        uintptr_t (*choose)(void) = (uintptr_t(*)(void))(object->bias + each->address);
        uintptr_t code = is_starting ? choose() : 0;
        choices[request.choice_count++] = (struct pp_choice){
            each->address,
            code && pp_object_segment(object, PT_LOAD, code) ? code - object->bias : 0};
    }
    if (request.choice_count)
        plan = pp_plan_ask(folder, &request, choices);
    pp_host_unmap(choices, size);
    return plan;
}

/* The planner has another current folder, and other descriptors. */
static bool find_path(const char *name)
{
    request = (struct pp_plan_request){0};
    int fd = pp_file_open(name[0] ? name : "/proc/self/exe", PP_OPEN_READ);
    if (fd < 0)
        return false;
    char link[64];
    pp_format(link, sizeof(link), "/proc/self/fd/%d", fd);
    bool found = readlink(link, request.path, sizeof(request.path) - 1) > 0;
    pp_file_close(fd);
    return found;
}

static void hook(struct file *file, const struct pp_object *object)
{
    const struct pp_plan *plan =
        find_path(object->name) ? pp_plan_ask(folder, &request, NULL) : NULL;
    if (plan && plan->count)
        plan = ask_with_choices(object, plan);
    if (!plan && run_is_over())
        return;
    if (!plan) {
        refuse(request.path[0] ? request.path : object->name,
               request.path[0] ? "peakprof-run does not answer" : "it cannot be read");
        return;
    }
    /* peakprof-run has told the user. */
    if (plan->warning)
        pp_note(PP_WARNING_UNMEASURED, "%s", (const char *)pp_plan_at(plan, plan->warning));
    pp_host_lock();
    const char *problem = plan->count ? pp_patch_functions(object, plan, &file->stubs) : NULL;
    pp_host_unlock();
    if (problem)
        refuse(request.path, problem);
    for (uint32_t i = 0; !problem && i < plan->count; i++)
        sees_exit |= plan->functions[i].role == PP_ROLE_EXIT;
}

static struct file *add_file(const void *headers)
{
    struct file *file = files;
    while (file && file->headers)
        file = file->next;
    pp_host_lock();
    if (!file && (file = pp_allocate(sizeof(*file)))) {
        file->next = files;
        files = file;
    }
    pp_host_unlock();
    if (file)
        *file = (struct file){file->next, headers, NULL, true};
    return file;
}

/* A program that names _r_debug has a copy of it, which the loader does not keep up. */
static void find_loaders_list(const struct pp_object *program)
{
    const ElfW(Phdr) *segment = pp_object_segment(program, PT_DYNAMIC, 0);
    for (const ElfW(Dyn) *tag = segment ? (const void *)(program->bias + segment->p_vaddr) : NULL;
         tag && tag->d_tag != DT_NULL; tag++)
        if (tag->d_tag == DT_DEBUG && tag->d_un.d_ptr)
            loaders_list = (const void *)tag->d_un.d_ptr;
}

static bool see_again(const void *headers)
{
    for (struct file *file = files; file; file = file->next)
        if (file->headers == headers)
            return file->is_seen = true;
    return false;
}

static int visit(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (see_again(info->dlpi_phdr))
        return 0;
    struct pp_object object = {0, info->dlpi_addr, info->dlpi_name};
    for (unsigned i = info->dlpi_phnum; i--;)
        if (info->dlpi_phdr[i].p_type == PT_LOAD)
            object.header = object.bias + info->dlpi_phdr[i].p_vaddr - info->dlpi_phdr[i].p_offset;
    if (!object.name[0])
        find_loaders_list(&object);
    struct file *file = add_file(info->dlpi_phdr);
    if (file && !is_ours && object.header != getauxval(AT_SYSINFO_EHDR) &&
        !pp_object_segment(&object, PT_LOAD, (uintptr_t)visit))
        hook(file, &object);
    return 0;
}

/* From glibc 2.35 on, the loader links its list to those of the other namespaces. */
static const volatile struct r_debug *next_namespace(const volatile struct r_debug *list)
{
    return list->r_version >= 2 ? *(const struct r_debug *const volatile *)(list + 1) : NULL;
}

static bool has_named_function(const char *name)
{
    const struct pp_plan *plan = find_path(name) ? pp_plan_ask(folder, &request, NULL) : NULL;
    for (uint32_t i = 0; plan && i < plan->count; i++)
        if (plan->functions[i].role == PP_ROLE_REGION || plan->functions[i].role == PP_ROLE_CHOOSER)
            return true;
    return plan && plan->warning;
}

/* Each has a C library of its own, whose threads and jumps we do not know. */
static void visit_other_namespaces(void)
{
    for (const volatile struct r_debug *list = loaders_list; (list = next_namespace(list));)
        for (const struct link_map *map = list->r_map; map; map = map->l_next)
            if (map->l_ld && map->l_addr != list->r_ldbase && !see_again(map->l_ld) &&
                list->r_state == RT_CONSISTENT && add_file(map->l_ld) && !is_ours &&
                !pp_library_is_starting() && has_named_function(map->l_name))
                refuse(request.path, "it lies in another namespace, as dlmopen makes them");
}

static PP_NOINLINE void visit_files(void)
{
    int saved = errno;
    for (struct file *file = files; file; file = file->next)
        file->is_seen = false;
    dl_iterate_phdr(visit, NULL);
    visit_other_namespaces();
    for (struct file *file = files; file; file = file->next) {
        if (!file->is_seen) {
            pp_stubs_release(file->stubs);
            *file = (struct file){.next = file->next};
        }
    }
    errno = saved;
}

/* In place of the function at which a debugger learns of a change to the loader's list. */
static void on_change(void)
{
    if (!is_starting && loaders_list->r_state != RT_CONSISTENT)
        return;
    uintptr_t before = pp_hooks_busy;
    is_ours = before > PP_THIS_SP();
    pp_hooks_busy = before ? before : PP_THIS_SP();
    visit_files();
    pp_hooks_busy = before;
}

static bool has_shadow_stack(void)
{
    enum { SHADOW_STACK_STATUS = 0x5005 };
    uint64_t features = 0;
    return pp_host_syscall(SYS_arch_prctl, SHADOW_STACK_STATUS, (long)&features, 0, 0, 0) == 0 &&
           features;
}

static void prepare_libc(int count, char **arguments, char **environment)
{
    /* The C library's own constructor is still to come. */
    if (!environ)
        environ = environment;
    if (count > 0 && !program_invocation_name[0])
        program_invocation_name = arguments[0];
}

/* The linker marks this file to be the first that starts, so that calls from constructors count.
 * This comes even before the library's own start. */
__attribute__((section(".init_array.00100"),
               used)) static void (*const preparer)(int, char **, char **) = prepare_libc;

__attribute__((constructor(102))) static void start(void)
{
    PP_COPY(folder, pp_host_getenv(pp_setting_name(PP_SETTING_PLANNER)));
    if (run_is_over())
        return;
    int saved = errno;
    pp_children_start(folder);
    pp_thunks_start(pp_stubs_leave);
    if (has_shadow_stack()) {
        refuse(program_invocation_name, "its shadow stack allows no other return address");
    } else {
        is_starting = true;
        on_change();
        is_starting = false;
        const char *problem = pp_patch_empty_function(loaders_list->r_brk, on_change);
        if (problem)
            refuse("libraries that are loaded later", problem);
    }
    errno = saved;
}

/* Even with nothing in it, the capture tells which files were searched for a function. */
static void list_files(void)
{
    if (!run_is_over() && *pp_fork_mark == PP_OWN_CAPTURE && !pp_session.forked &&
        pp_library_mode() == PP_MODE_NATIVE && pp_session_open())
        for (const struct file *file = files; file; file = file->next)
            pp_module_at((uintptr_t)file->headers);
}

static void finish(int status, void *unused)
{
    (void)status, (void)unused;
    uintptr_t before = pp_hooks_busy;
    pp_hooks_busy = UINTPTR_MAX;
    list_files();
    /* exit has yet to flush the streams. */
    if (sees_exit)
        PP_STORE(pp_exiting_process, pp_pid());
    else
        pp_library_finish();
    pp_hooks_busy = before;
}

/* Other libraries' destructors come after this one, and a handler that is added now after them. */
__attribute__((destructor(102))) static void on_unload(void)
{
    uintptr_t before = pp_hooks_busy;
    pp_hooks_busy = UINTPTR_MAX;
    if (on_exit(finish, NULL) == 0)
        pp_library_postpone_finish();
    else
        list_files();
    pp_hooks_busy = before;
}
