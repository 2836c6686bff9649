/*
 * Where perfgate keeps things between runs. PERFGATE_HOME moves both. The caller frees each path.
 */
#ifndef PERFGATE_RUNNER_HOME_H
#define PERFGATE_RUNNER_HOME_H

/* Added runtimes: $XDG_DATA_HOME/perfgate, or ~/.local/share/perfgate. */
char *home_data_folder(void);

/* Downloaded models: $XDG_CACHE_HOME/perfgate, or ~/.cache/perfgate. */
char *home_cache_folder(void);

#endif
