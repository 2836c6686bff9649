/*
 * Where perfgate is, and where it keeps things between runs. PERFGATE_HOME moves the two folders.
 * The caller frees each path.
 */
#ifndef PERFGATE_RUNNER_HOME_H
#define PERFGATE_RUNNER_HOME_H

/* Added runtimes: $XDG_DATA_HOME/perfgate, or ~/.local/share/perfgate. */
char *home_data_folder(void);

/* Downloaded models: $XDG_CACHE_HOME/perfgate, or ~/.cache/perfgate. */
char *home_cache_folder(void);

/* From the folder of this program, which is an environment's bin/ if pip or uv put it there. */
char *home_beside_program(const char *name);

#endif
