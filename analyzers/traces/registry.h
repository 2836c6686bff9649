/* Every trace format. Of two that are equally sure of a file, the first takes it. */
#ifndef PERFGATE_ANALYZERS_TRACES_REGISTRY_H
#define PERFGATE_ANALYZERS_TRACES_REGISTRY_H

/* Each names the `struct trace_format` that its own file defines. */
#define TRACE_FORMATS(FORMAT)    \
    FORMAT(perfetto_format)      \
    FORMAT(systrace_html_format) \
    FORMAT(chrome_json_format)   \
    FORMAT(systrace_format)

#endif
