/* SPDX-License-Identifier: MIT */
/* A library whose constructor calls it too; and, with -DHOST, a program that loads it three times.
 * After a second argument, the last two are in namespaces of their own. */
#ifdef HOST
#include <dlfcn.h>

int main(int count, char **arguments)
{
    for (int i = 0; i < 3 && count > 1; i++) {
        void *library = i && count > 2 ? dlmopen(LM_ID_NEWLM, arguments[1], RTLD_NOW)
                                       : dlopen(arguments[1], RTLD_NOW);
        int (*step)(int) = (int (*)(int))dlsym(library, "plugin_step");
        if (step(7) + step(8) != 30)
            return 1;
        dlclose(library);
    }
    return 0;
}
#else
volatile int plugin_calls;

__attribute__((noinline)) int plugin_step(int n)
{
    plugin_calls++;
    return n * 2;
}

__attribute__((constructor)) static void start(void)
{
    plugin_step(0);
}

#ifdef WITH_DESTRUCTOR
__attribute__((destructor)) static void stop(void)
{
    plugin_step(1);
}
#endif
#endif
