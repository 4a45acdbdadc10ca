/* SPDX-License-Identifier: MIT */
/* An exception that leaves a hooked call. An unwinder tells frames apart by their stack pointers,
 * and a thunk has its caller's. So the exception stops at the thunk, as if the function had
 * returned, and goes on from there without it. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unwind.h>

#include "calls.h"
#include "code/exports.h"
#include "lib/unwind/objects.h"

PP_HIDDEN _Unwind_Reason_Code pp_hook_personality(int version, _Unwind_Action actions,
                                                  _Unwind_Exception_Class kind,
                                                  struct _Unwind_Exception *exception,
                                                  struct _Unwind_Context *context);

static uintptr_t exported_resume(uintptr_t unwinder)
{
    struct pp_object object;
    struct pp_image image;
    if (!pp_object_at(unwinder, &object) || !pp_image_read(object.header, &image))
        return 0;
    struct pp_exports exports = pp_exports_of(&image);
    for (struct pp_export each; pp_exports_next(&exports, &each);)
        if (strcmp(each.name, "_Unwind_Resume") == 0)
            return image.bias + each.address;
    return 0;
}

/* A copy of libgcc that was linked in has no name to find it by, and the shared one does as well.
 */
static uintptr_t find_resume(uintptr_t unwinder)
{
    int saved = errno;
    uintptr_t resume = exported_resume(unwinder);
    void *library = resume ? NULL : dlopen("libgcc_s.so.1", RTLD_NOW);
    if (library)
        resume = (uintptr_t)dlsym(library, "_Unwind_Resume");
    errno = saved;
    return resume;
}

_Unwind_Reason_Code pp_hook_personality(int version, _Unwind_Action actions,
                                        _Unwind_Exception_Class kind,
                                        struct _Unwind_Exception *exception,
                                        struct _Unwind_Context *context)
{
    static PP_THREAD_LOCAL uintptr_t last_unwinder;
    (void)version, (void)kind, (void)context;
    /* This kind looks for no handler, and may have interrupted the thunk anywhere. */
    if (actions & _UA_FORCE_UNWIND)
        pp_call_unwound();
    if (actions & _UA_FORCE_UNWIND || !(actions & _UA_CLEANUP_PHASE))
        return _URC_CONTINUE_UNWIND;
    /* Until the thunk is reached, no other call may return through one. */
    pp_hooks_busy = UINTPTR_MAX;
    uintptr_t unwinder = (uintptr_t)__builtin_return_address(0);
    if (unwinder != last_unwinder)
        pp_unwinders_resume = find_resume(unwinder);
    last_unwinder = unwinder;
    if (!pp_unwinders_resume) {
        pp_hooks_busy = 0;
        return _URC_CONTINUE_UNWIND;
    }
    pp_passing_exception = exception;
    return _URC_INSTALL_CONTEXT;
}
