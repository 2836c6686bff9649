/* A library that crashes whoever loads it, as a runtime built for another processor may. */
#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void give_up(void)
{
    fputs("FATAL: this build needs another processor\n", stderr);
    abort();
}
