/* The header of a NumPy .npy file, versions 1 to 3. */
#ifndef PERFGATE_RUNNER_RUNTIMES_NPY_H
#define PERFGATE_RUNNER_RUNTIMES_NPY_H

#include "runner/probe/inputs.h"

struct npy_header {
    char type[16]; /* such as "float32" */
    struct shape shape;
    size_t data_offset;
    bool is_big_endian, is_fortran_ordered;
};

bool npy_recognise(struct span content);

/* Of any array of numbers. */
bool npy_read_any_header(struct span content, struct npy_header *header, struct error *error);

/* Also refuses an array that is empty, or whose bytes a tensor could not take as they are. */
bool npy_read_header(struct span content, struct npy_header *header, struct error *error);

#endif
