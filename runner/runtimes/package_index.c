#include "runner/runtimes/package_index.h"

#include "base/file.h"
#include "base/http.h"
#include "base/interrupt.h"
#include "base/new_file.h"
#include "base/sha256.h"
#include "base/text.h"
#include "runner/runtimes/host_platform.h"
#include "runner/runtimes/matches.h"
#include "runner/runtimes/pip_settings.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#define PIPS_DEFAULT_INDEX ""
#define LARGEST_PAGE (32 * MIB)

struct search {
    const struct wheel_request *request;
    char *version, *place; /* of the best wheel so far: a URL or a path */
    struct error trouble;  /* with the first source that could not be read */
};

static bool is_url(const char *place)
{
    return span_starts_with(span_of(place), "http://") ||
           span_starts_with(span_of(place), "https://");
}

static bool wants_one_version(const struct wheel_request *request)
{
    return strcmp(request->lowest, request->highest) == 0;
}

/* A range takes no pre-release. */
static bool is_wanted(const struct wheel_request *request, const char *version)
{
    if (wants_one_version(request))
        return strcmp(version, request->lowest) == 0;
    return !version[strspn(version, "0123456789.")] && strverscmp(version, request->lowest) >= 0 &&
           strverscmp(version, request->highest) <= 0;
}

/* PROJECT-VERSION[-BUILD]-PYTHON-ABI-PLATFORMS.whl */
static void consider(struct search *search, const char *place)
{
    char *path = xstrndup(place, is_url(place) ? strcspn(place, "?#") : strlen(place));
    struct span rest = span_of(path_name(path)), name = {"", 0}, number = {"", 0}, tags = {"", 0};
    bool is_wheel = span_ends_with(rest, ".whl");
    rest.length -= is_wheel ? strlen(".whl") : rest.length;
    span_take_field(&rest, '-', &name);
    span_take_field(&rest, '-', &number);
    while (span_take_field(&rest, '-', &tags))
        continue;
    char *project = xstrndup(name.data, name.length),
         *version = xstrndup(number.data, number.length);
    const struct wheel_platform *platform = search->request->platform;
    if (text_same_word(project, search->request->project) && is_wanted(search->request, version) &&
        (platform ? span_is(tags, platform->tag) : host_takes_tags(tags)) &&
        (!search->version || strverscmp(version, search->version) > 0)) {
        free(search->version);
        free(search->place);
        search->version = xstrdup(version);
        search->place = xstrdup(place);
    }
    free(version);
    free(project);
    free(path);
}

static void show(void *request, int64_t done_bytes, int64_t total_bytes)
{
    wheel_request_show(request, (double)done_bytes, (double)total_bytes);
}

static void show_waiting(void *request, int64_t done_bytes, int64_t total_bytes)
{
    (void)done_bytes, (void)total_bytes;
    wheel_request_show(request, 0, 0);
}

static bool download(const struct wheel_request *request, const char *url, const char *path,
                     http_progress *progress, struct error *error)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return fail_to_write(path, errno, error);
    /* What comes is code that will run, so nobody on the way may be able to change it. */
    bool has_come = http_check_private(url, "the request for a runtime", error) &&
                    http_download(url, descriptor, progress, (void *)request, error);
    close(descriptor);
    return has_come;
}

/* Where the path starts, in a URL. */
static size_t origin_length(const char *url)
{
    size_t scheme = (size_t)(strstr(url, "//") - url) + strlen("//");
    return scheme + strcspn(url + scheme, "/?#");
}

/* A link to the page's own server keeps the page's login. */
static char *resolve(const char *page, const char *link)
{
    if (span_starts_with(span_of(link), "//"))
        return xprintf("%.*s%s", (int)(strstr(page, "//") - page), page, link);
    int origin = (int)origin_length(page);
    if (is_url(link)) {
        char *ours = http_origin(page), *theirs = http_origin(link);
        bool is_same =
            ours && theirs && strcmp(ours, theirs) == 0 && !memchr(link, '@', origin_length(link));
        free(ours);
        free(theirs);
        return is_same ? xprintf("%.*s%s", origin, page, link + origin_length(link))
                       : xstrdup(link);
    }
    const char *slash = memrchr(page + origin, '/', strcspn(page + origin, "?#"));
    int kept = *link == '/' || !slash ? origin : (int)(slash - page);
    return xprintf("%.*s/%s", kept, page, link + (*link == '/'));
}

static char *link_in(struct span anchor)
{
    struct span written = {0};
    struct buffer link = {0};
    if (span_take_through(&anchor, "href=")) {
        char end = (char)(span_take(&anchor, "\"") ? '"' : span_take(&anchor, "'") ? '\'' : ' ');
        span_take_field(&anchor, end, &written);
    }
    while (written.length > 0) {
        buffer_add_char(&link, *written.data);
        if (!span_take(&written, "&amp;"))
            span_skip(&written, 1);
    }
    char *text = xstrdup(buffer_text(&link));
    buffer_release(&link);
    return text;
}

/* An attribute's value may hold a bare '>', so an anchor runs to its closing tag. */
static void read_links(struct search *search, const char *url, struct span page)
{
    while (span_take_through(&page, "<a ")) {
        const char *start = page.data;
        if (!span_take_through(&page, "</a>"))
            break;
        struct span anchor = {start, (size_t)(page.data - start)};
        char *link = link_in(anchor), *place = resolve(url, link);
        if (wants_one_version(search->request) || !span_contains(anchor, "data-yanked"))
            consider(search, place);
        free(place);
        free(link);
    }
}

static void search_in(struct search *search, const char *source)
{
    string_list files = {0};
    struct buffer page = {0};
    struct error trouble = {0};
    char *copy = path_join(search->request->folder, "page");
    if (!is_url(source)) {
        struct span folder = span_of(source);
        span_take(&folder, "file://");
        matches_list(folder.data, "*.whl", &files);
    } else if (download(search->request, source, copy, show_waiting, &trouble) &&
               file_read(copy, LARGEST_PAGE, &page, &trouble)) {
        read_links(search, source, (struct span){page.data, page.length});
    }
    for (size_t i = 0; i < files.count; i++)
        consider(search, files.items[i]);
    if (!search->trouble.kind)
        search->trouble = trouble;
    strings_release(&files);
    buffer_release(&page);
    free(copy);
}

/* An index has a page for each project. Without a project, the words are pages or folders. */
static void add_sources(string_list *sources, const char *key, const char *otherwise,
                        const char *project)
{
    char *setting = pip_setting(key);
    for (struct span rest = span_of(*setting ? setting : otherwise), word;
         span_take_word(&rest, &word);)
        strings_take(sources, project ? xprintf("%.*s%s%s/", SPAN_ARGS(word),
                                                span_ends_with(word, "/") ? "" : "/", project)
                                      : xstrndup(word.data, word.length));
    free(setting);
}

static bool is_true(const char *key)
{
    static const char *const words[] = {"1", "true", "yes", "on", "y", "t"};
    char *setting = pip_setting(key);
    bool is = false;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        is |= strcasecmp(setting, words[i]) == 0;
    free(setting);
    return is;
}

static void list_sources(const struct wheel_request *request, string_list *sources)
{
    add_sources(sources, "find-links", "", NULL);
    if (is_true("no-index"))
        return;
    add_sources(sources, "index-url", PIPS_DEFAULT_INDEX, request->project);
    add_sources(sources, "extra-index-url", "", request->project);
}

static void announce(const struct wheel_request *request, const string_list *sources)
{
    struct buffer means = {0};
    for (size_t i = 0; i < sources->count; i++) {
        const char *source = sources->items[i];
        char *shown = is_url(source) ? http_public_url(source) : xstrdup(source);
        buffer_printf(&means, "%s %s", i == 0 ? "from" : " or", shown);
        free(shown);
    }
    buffer_add_text(&means, ", since neither pip nor uv is here");
    if (sources->count > 0)
        wheel_request_announce(request, means.data);
    buffer_release(&means);
}

static bool download_checked(const struct wheel_request *request, const char *link,
                             const char *path, struct error *error)
{
    const char *fragment = strstr(link, "#sha256=");
    struct sha256 digest;
    if (!download(request, link, path, show, error) || !sha256_of_file(path, &digest, error))
        return false;
    return !fragment || strcasecmp(fragment + strlen("#sha256="), digest.hex) == 0 ||
           fail_system(error,
                       "the wheel of %s does not have the SHA-256 that its index states; try "
                       "again, and check the index and any proxy",
                       request->project);
}

static void explain_none(const struct search *search, struct error *error)
{
    const struct wheel_platform *platform = search->request->platform;
    char *host = platform ? xstrdup(platform->tag) : host_describe();
    if (search->trouble.kind)
        fail_system(error, "%s; or install pip or uv, whose settings then all hold",
                    search->trouble.message);
    fail_system(error,
                "found no wheel of %s for %s; check the version and pip's index settings, or add "
                "one with 'perfgate runtimes add FILE.whl'",
                search->request->requirement, host);
    free(host);
}

char *package_index_download(const struct wheel_request *request, struct error *error)
{
    struct search search = {.request = request};
    string_list sources = {0};
    list_sources(request, &sources);
    announce(request, &sources);
    for (size_t i = 0; i < sources.count && !interrupted(); i++)
        search_in(&search, sources.items[i]);
    char *path = search.place && !is_url(search.place) ? xstrdup(search.place)
                                                       : path_join(request->folder, "wheel");
    if (!search.place)
        explain_none(&search, error);
    else if (is_url(search.place))
        download_checked(request, search.place, path, error);
    strings_release(&sources);
    free(search.version);
    free(search.place);
    if (!error->kind)
        return path;
    free(path);
    return NULL;
}
