/*
 * The files of one build of llama.cpp. Most of its work is done by ggml's libraries and plug-ins,
 * so the library alone says little of what ran. Nothing is taken from outside the build, even where
 * a RUNPATH leads there: that of a copied build leads to the original.
 */
#ifndef PERFGATE_RUNNER_RUNTIMES_LLAMA_BUILD_H
#define PERFGATE_RUNNER_RUNTIMES_LLAMA_BUILD_H

#include "base/sha256.h"
#include "base/strings.h"

struct llama_build {
    char *top; /* the build folder or prefix */
    /*
     * Each under the name by which it is linked: the library, what that needs, what its plug-ins
     * need, and the plug-ins. A need comes after its own.
     */
    string_list files;
    size_t first_plug_in_need, first_plug_in;
    uint16_t machine;
    bool is_for_android;
};

/* From the library, a build folder or a prefix. Release it even on failure. No message names it. */
bool llama_build_open(struct llama_build *build, const char *path, struct error *error);
void llama_build_release(struct llama_build *build);

/* Of all its files, wherever they lie. */
bool llama_build_hash(const struct llama_build *build, struct sha256 *digest, struct error *error);

/* Add to its files what its libraries open by name as they run, which a copy needs too. */
void llama_build_add_extras(struct llama_build *build);

bool llama_build_check_for_host(const struct llama_build *build, struct error *error);

/* Whether a file of this name shows a build that perfgate cannot load, such as one for Windows. */
bool llama_build_is_sign(const char *name);

#endif
