/* What each CI says of the job that it runs. */
#include "base/environment.h"
#include "base/memory.h"
#include "reports/publish/place.h"

#include <stdlib.h>

static const char *variable(const char *name)
{
    return env_or(name, "");
}

/* The first value offered for a key stays. */
static void offer(json_t *place, const char *key, const char *value)
{
    if (*value && !json_has(place, key))
        json_object_set_new(place, key, json_string(value));
}

static void offer_made(json_t *place, const char *key, char *value)
{
    offer(place, key, value);
    free(value);
}

static void offer_request(json_t *place, struct span text)
{
    int64_t number = 0;
    if (span_take_integer(&text, &number) && number > 0)
        offer_made(place, "request", xprintf("%lld", (long long)number));
}

static void offer_event_request(json_t *place, const json_t *request)
{
    if (json_number(request, "number") > 0)
        offer_made(place, "request", xprintf("%.0f", json_number(request, "number")));
}

/* GITHUB_SHA is a trial merge in a pull request, and the default branch in a workflow_run. */
static void read_event(json_t *place)
{
    struct error ignored = {0};
    json_t *event = json_read_file(variable("GITHUB_EVENT_PATH"), &ignored);
    const json_t *run = json_object_get(event, "workflow_run");
    offer(place, "commit", json_text(json_at(event, "pull_request.head"), "sha"));
    offer_event_request(place, json_object_get(event, "pull_request"));
    offer(place, "commit", json_text(run, "head_sha"));
    offer(place, "link", json_text(run, "html_url"));
    offer(place, "conclusion", json_text(run, "conclusion"));
    /* The run's own list of requests is empty for a fork, and may name other repositories'. */
    if (json_text_is(run, "event", "pull_request"))
        offer_made(place, "head",
                   xprintf("%s:%s", json_text(json_at(run, "head_repository.owner"), "login"),
                           json_text(run, "head_branch")));
    json_decref(event);
}

static void read_actions(json_t *place)
{
    bool is_gitea = *variable("GITEA_ACTIONS") || *variable("FORGEJO_ACTIONS");
    offer(place, "forge", is_gitea ? gitea_forge.name : github_forge.name);
    offer(place, "api_url", variable("GITHUB_API_URL"));
    offer(place, "repository", variable("GITHUB_REPOSITORY"));
    read_event(place);
    offer(place, "commit", variable("GITHUB_SHA"));
    struct span reference = span_of(variable("GITHUB_REF"));
    if (span_take(&reference, "refs/pull/"))
        offer_request(place, reference);
    const char *run = variable(is_gitea ? "GITHUB_RUN_NUMBER" : "GITHUB_RUN_ID");
    if (*run && *variable("GITHUB_SERVER_URL"))
        offer_made(place, "link",
                   xprintf("%s/%s/actions/runs/%s", variable("GITHUB_SERVER_URL"),
                           variable("GITHUB_REPOSITORY"), run));
}

static void read_gitlab(json_t *place)
{
    offer(place, "forge", gitlab_forge.name);
    offer(place, "api_url", variable("CI_API_V4_URL"));
    offer(place, "repository", variable("CI_MERGE_REQUEST_PROJECT_ID"));
    offer(place, "repository", variable("CI_PROJECT_ID"));
    offer(place, "commit", variable("CI_COMMIT_SHA"));
    offer(place, "link", variable("CI_JOB_URL"));
    offer_request(place, span_of(variable("CI_MERGE_REQUEST_IID")));
    offer(place, "source_commit", variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"));
    offer(place, "pipeline", variable("CI_PIPELINE_ID"));
    if (!json_text_is(place, "repository", variable("CI_PROJECT_ID")))
        offer(place, "fork", variable("CI_PROJECT_ID"));
}

/* Takes "https://user@host/owner/name.git", "git@host:owner/name" or a merge request's page. */
static void read_address(json_t *place, const char *address)
{
    struct span path = span_of(address), host = {0};
    bool is_plain = span_starts_with(path, "http://"),
         is_web = is_plain || span_starts_with(path, "https://"),
         has_scheme = span_take_through(&path, "://");
    if (!span_take_field(&path, has_scheme ? '/' : ':', &host) || path.length == 0)
        return;
    while (span_take_through(&host, "@"))
        continue;
    struct span with_port = host;
    if (!is_web)
        span_take_field(&with_port, ':', &host);

    for (const struct forge *const *entry = forges; *entry; entry++) {
        const struct forge *forge = *entry;
        struct span number = path;
        bool is_page = span_take_through(&number, forge->request_mark) && number.length > 0 &&
                       is_digit(*number.data),
             is_public = span_is(host, forge->public_host);
        if (is_page) {
            path.length -= number.length + strlen(forge->request_mark);
            offer_request(place, number);
        }
        if (is_page || is_public) {
            offer(place, "forge", forge->name);
            offer_made(place, "api_url",
                       is_public ? xstrdup(forge->public_api)
                                 : xprintf("%s://%.*s%s", is_plain ? "http" : "https",
                                           SPAN_ARGS(host), forge->api_path));
        }
    }
    path.length -= span_ends_with(path, ".git") ? strlen(".git") : 0;
    offer_made(place, "repository", xprintf("%.*s", SPAN_ARGS(path)));
}

/* These serve any forge, so the addresses must tell which. */
static const struct {
    const char *sign, *request_page, *request, *remote, *commit, *link;
} independent_systems[] = {
    {"JENKINS_URL", "CHANGE_URL", "CHANGE_ID", "GIT_URL", "GIT_COMMIT", "BUILD_URL"},
    {"CIRCLECI", "CIRCLE_PULL_REQUEST", "CIRCLE_PR_NUMBER", "CIRCLE_REPOSITORY_URL", "CIRCLE_SHA1",
     "CIRCLE_BUILD_URL"},
    {"BUILDKITE", "", "BUILDKITE_PULL_REQUEST", "BUILDKITE_REPO", "BUILDKITE_COMMIT",
     "BUILDKITE_BUILD_URL"},
};

json_t *place_from_ci(void)
{
    json_t *place = json_object();
    if (*variable("GITHUB_ACTIONS"))
        read_actions(place);
    else if (*variable("GITLAB_CI"))
        read_gitlab(place);
    for (size_t i = 0; i < COUNT_OF(independent_systems) && json_object_size(place) == 0; i++) {
        if (!*variable(independent_systems[i].sign))
            continue;
        read_address(place, variable(independent_systems[i].request_page));
        read_address(place, variable(independent_systems[i].remote));
        offer_request(place, span_of(variable(independent_systems[i].request)));
        offer(place, "commit", variable(independent_systems[i].commit));
        offer(place, "link", variable(independent_systems[i].link));
    }
    return place;
}
