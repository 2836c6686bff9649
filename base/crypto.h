/* Setting up OpenSSL, which hashes, signs webhooks and serves libcurl. */
#ifndef PERFGATE_BASE_CRYPTO_H
#define PERFGATE_BASE_CRYPTO_H

/*
 * Make it allocate like the rest of the program, since it crashes if an allocation fails while it
 * starts. Call once, before any other use.
 */
void crypto_use_checked_memory(void);

#endif
