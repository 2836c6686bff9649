/* Packs a folder into a zip file. */
#ifndef PERFGATE_BASE_ZIP_WRITER_H
#define PERFGATE_BASE_ZIP_WRITER_H

#include "base/error.h"

#include <stdbool.h>

/* Every file under the folder, by its path within it. The zip appears whole or not at all. */
bool zip_write_folder(const char *folder, const char *zip_path, struct error *error);

#endif
