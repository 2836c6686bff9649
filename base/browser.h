/* Shows an address in the user's browser. Unlike a child (child.h), that outlives this process. */
#ifndef PERFGATE_BASE_BROWSER_H
#define PERFGATE_BASE_BROWSER_H

#include <stdbool.h>

/* Uses the program that BROWSER names, or else the desktop's. False if there is none. */
bool browser_open(const char *url);

#endif
