/* Shows an address in the user's browser, which, unlike a child (child.h), outlives this process.
 */
#ifndef PERFGATE_BASE_BROWSER_H
#define PERFGATE_BASE_BROWSER_H

#include <stdbool.h>

/* Uses the program that BROWSER names, or else the desktop's. False if there is none. */
bool browser_open(const char *url);

#endif
