#include "analyzers/logs/providers.h"

#include "analyzers/timeline/meaning.h"

#include <ctype.h>

#define PROVIDER "(\\w{1,31}?)ExecutionProvider"
#define TYPE "([A-Za-z][\\w.:-]{0,199}+)"

enum { MOST_PROVIDERS = 16, MOST_TYPES = 1000 };

typedef void line_handler(const struct pattern *match, struct session *session);

static line_handler on_absence, on_support, on_claim, on_placed, on_node, on_old_list, on_leftovers;

static const struct {
    const char *source;
    line_handler *handle; /* or NULL */
    enum session_stage stage;
} rules[] = {
    {"\\] Initializing session\\.", NULL, BEGINNING},
    {"(?|Failed to create " PROVIDER "|Specified provider '" PROVIDER "' is not in available).*",
     on_absence, BEGINNING},
    {"Operator type: \\[" TYPE "\\] index: .* supported: \\[0\\]", on_support, CLAIMING},
    {"[Nn]umber of partitions supported by (\\w{1,31})(?: EP)?: (\\d{1,9}),? number of nodes in "
     "the graph: (\\d{1,9}),? number of nodes supported by \\w+: (\\d{1,9})\\b",
     on_claim, CLAIMING},
    {"(?:All nodes(?: have been)?|Node\\(s\\)) placed on \\[" PROVIDER
     "\\](?:\\. Number of nodes: (\\d{1,9}))?",
     on_placed, PLACING},
    {" Provider: \\[" PROVIDER "\\]: \\[(.*)", on_old_list, PLACING},
    {"Some nodes were not assigned to the preferred execution providers", on_leftovers, WARNING},
    {"Session successfully initialized", NULL, STARTED},
    /* Only within a list. */
    {"(?:^|VerifyEachNodeIsAssignedToAnEp\\]) *+" TYPE " \\(.*\\)\\s*$", on_node, PLACING},
};

bool providers_show_in(struct span text)
{
    static const char *const marks[] = {"umber of partitions supported by ",
                                        "ExecutionProvider].",
                                        "ExecutionProvider]: [",
                                        "were not assigned to the preferred execution providers",
                                        "ExecutionProvider' is not in available",
                                        "Failed to create CUDAExecutionProvider",
                                        NULL};
    return has_any_mark(text, marks);
}

struct provider_name {
    char text[32];
};

/* As a profile of the same session would name it. */
static struct provider_name provider_in(const struct pattern *match)
{
    struct span written = pattern_group(match, 1);
    if (*delegate_family(written))
        written = span_of(delegate_family(written));
    struct provider_name name = {0};
    for (size_t i = 0; i < MIN(written.length, sizeof name.text - 1); i++)
        name.text[i] = (char)tolower((unsigned char)written.data[i]);
    return name;
}

static void add_to(json_t *counts, struct span name, double more)
{
    double before = json_number_value(json_object_getn(counts, name.data, name.length));
    if (before > 0 || json_object_size(counts) < MOST_TYPES)
        json_object_setn_new(counts, name.data, name.length,
                             json_integer((json_int_t)(before + more)));
}

static void on_absence(const struct pattern *match, struct session *session)
{
    if (json_has(session->stated, "delegate"))
        return;
    json_set_text(session->stated, "delegate", provider_in(match).text);
    json_set_text(session->stated, "coverage", "none");
    json_set_flag(session->stated, "not_created", true);
    json_object_set_new(session->stated, "refusal", json_printable(pattern_group(match, 0)));
}

static void on_support(const struct pattern *match, struct session *session)
{
    json_t *refused = json_member_object(session->stated, "refused");
    struct span type = pattern_group(match, 1);
    if (session->counts == 0 && json_object_size(refused) < MOST_TYPES)
        json_object_setn_new(refused, type.data, type.length, json_string(""));
}

/* A provider is asked for each subgraph before the main graph, and again after a change of layout.
 */
static void on_claim(const struct pattern *match, struct session *session)
{

    json_t *stated = session->stated;
    const struct provider_name name = provider_in(match);
    if (json_has(stated, "delegate") && !json_text_is(stated, "delegate", name.text)) {
        json_set_text(stated, "second_delegate", name.text);
        return;
    }
    double total = group_number(match, 3), taken = MIN(group_number(match, 4), total);
    session->counts += session->counts == 0 || total != json_number(stated, "total_nodes") ||
                       taken != json_number(stated, "delegated_nodes");
    json_set_text(stated, "delegate", name.text);
    json_set_whole(stated, "partitions", group_number(match, 2));
    json_set_whole(stated, "total_nodes", total);
    json_set_whole(stated, "delegated_nodes", taken);
    json_set_text(stated, "coverage", taken == 0 ? "none" : taken < total ? "partial" : "complete");
}

static void on_placed(const struct pattern *match, struct session *session)
{
    session->listing = NULL;
    if (json_object_size(session->placed) == MOST_PROVIDERS)
        return;
    json_t *entry = json_member_object(session->placed, provider_in(match).text);
    json_set_whole(entry, "count", group_number(match, 2));
    if (span_starts_with(pattern_group(match, 0), "All")) {
        json_set_flag(entry, "has_all", true);
        session->stage = WARNING;
    } else {
        session->listing = entry;
    }
}

static void list_node(json_t *entry, struct span type)
{
    add_to(json_member_object(entry, "types"), type, 1);
    add_to(entry, span_of("listed"), 1);
}

static void on_node(const struct pattern *match, struct session *session)
{
    list_node(session->listing, pattern_group(match, 1));
    if (json_number(session->listing, "listed") >= json_number(session->listing, "count"))
        session->listing = NULL;
}

/* Older versions give one line: "[Conv (first), Relu (second), ]". logcat may cut it. */
static void on_old_list(const struct pattern *match, struct session *session)
{
    if (json_object_size(session->placed) == MOST_PROVIDERS)
        return;
    json_t *entry = json_member_object(session->placed, provider_in(match).text);
    struct span rest = span_trim(pattern_group(match, 2)), type;
    while (span_take_word(&rest, &type) && is_plain_ascii(type) && span_take_through(&rest, "), "))
        list_node(entry, type);
    if (span_ends_with(span_trim(pattern_group(match, 2)), ", ]"))
        json_set_whole(entry, "count", json_number(entry, "listed"));
}

static void on_leftovers(const struct pattern *match, struct session *session)
{
    (void)match;
    session->leaves_some = true;
    session->stage = STARTED;
}

struct provider_line providers_match(const struct session *session, struct wordings *wordings,
                                     struct span text)
{
    for (size_t i = 0; i < COUNT_OF(rules) - !session->listing; i++) {
        const struct pattern *match = wording_find(wordings, rules[i].source, text);
        if (match)
            return (struct provider_line){match, i,
                                          rules[i].stage < session->stage ||
                                              (rules[i].handle == on_placed &&
                                               json_has(session->placed, provider_in(match).text))};
    }
    return (struct provider_line){0};
}

void providers_apply(struct session *session, struct provider_line line, json_t *stated)
{
    if (!session->placed)
        session->placed = json_object();
    session->stated = stated;
    session->stage = rules[line.rule].stage;
    if (rules[line.rule].handle)
        rules[line.rule].handle(line.match, session);
}

/* The lists come in no order. These take what another provider leaves, so they come last. */
static const char *first_provider(json_t *placed)
{
    static const char *const late[] = {"cuda", "rocm", "xnnpack", "cpu"};
    const char *first = NULL, *name;
    size_t best = COUNT_OF(late);
    json_t *entry;
    json_object_foreach (placed, name, entry) {
        size_t rank = 0;
        for (size_t i = 0; i < COUNT_OF(late); i++)
            rank = strcmp(name, late[i]) == 0 ? i + 1 : rank;
        if (rank < best) {
            first = name;
            best = rank;
        }
    }
    return first;
}

/* A provider that compiles is listed with one node for each partition, so only the others count. */
static void state_placed(json_t *placed, json_t *stated)
{
    if (!json_has(stated, "delegate") && first_provider(placed))
        json_set_text(stated, "delegate", first_provider(placed));
    const char *delegate = json_text(stated, "delegate"), *name, *type;
    json_t *types = json_object(), *entry, *count;
    double nodes = 0;
    bool has_all = json_flag(json_object_get(placed, delegate), "has_all"),
         /* With only the CPU's list, the rest of the log is cut off. */
        is_whole = json_object_size(placed) > 1 ||
                   json_flag(json_object_iter_value(json_object_iter(placed)), "has_all"),
         took_none = is_whole && !json_has(placed, delegate), is_counted = is_whole,
         is_listed = is_whole;
    json_object_foreach (placed, name, entry) {
        if (strcmp(name, delegate) == 0)
            continue;
        if (strcmp(name, "cpu") != 0)
            json_set_text(stated, "second_delegate", name);
        nodes += json_number(entry, "count");
        is_counted &= json_number(entry, "count") > 0;
        is_listed &= is_counted && json_number(entry, "listed") == json_number(entry, "count");
        json_object_foreach (json_object_get(entry, "types"), type, count)
            add_to(types, span_of(type), json_number_value(count));
    }
    json_set_text(stated, "coverage", has_all ? "complete" : took_none ? "none" : "partial");
    if (!took_none && !json_has(stated, "delegate"))
        json_set_text(stated, "delegate", "unknown");
    if (is_counted)
        json_set_whole(stated, "fallback_nodes", nodes);
    /* The provider's count was of one graph, or from before the CPU's nodes were settled. */
    if ((has_all || took_none || nodes > 0) &&
        (took_none ? json_number(stated, "delegated_nodes") > 0
                   : has_all != (json_number(stated, "delegated_nodes") ==
                                 json_number(stated, "total_nodes")))) {
        json_object_del(stated, "delegated_nodes");
        json_object_del(stated, "total_nodes");
    }
    if (is_listed)
        json_object_set(stated, "fallback_types", types);
    json_object_foreach (is_listed ? NULL : types, type, count)
        json_set_text(json_member_object(stated, "refused"), type, "");
    json_decref(types);
}

size_t providers_finish(struct session *session, json_t *stated)
{
    if (json_object_size(session->placed) > 0) {
        state_placed(session->placed, stated);
    } else if (session->leaves_some &&
               (!json_has(stated, "coverage") || json_text_is(stated, "coverage", "complete"))) {
        json_set_text(stated, "coverage", "partial");
        json_object_del(stated, "delegated_nodes");
        json_object_del(stated, "total_nodes");
        if (!json_has(stated, "delegate"))
            json_set_text(stated, "delegate", "unknown");
    }
    if (json_text_is(stated, "coverage", "complete"))
        json_object_del(stated, "refused");
    if (json_text_is(stated, "coverage", "none"))
        json_set_whole(stated, "partitions", 0);
    if (json_has(stated, "coverage")) {
        json_set_flag(stated, "cpu_is_usual", true);
        json_set_text(
            stated, "naming_step",
            "set the session's log_severity_level to 0, or run onnxruntime_perf_test with -v");
    } else {
        json_object_clear(stated);
    }
    size_t counts = json_has(stated, "total_nodes") ? session->counts : 0;
    json_decref(session->placed);
    *session = (struct session){0};
    return counts;
}
