/* The commit status, which a protected branch can require. It mirrors the run's exit status. */
#include "reports/publish/publish.h"

#include "base/memory.h"

#include <stdlib.h>

static const char *lacks(const struct publication *publication)
{
    return json_has(publication->place, "commit") ? NULL : "a commit; give it with --commit";
}

/* GitLab takes a status only in the project that has the pipeline, or a branch with the commit. */
static char *status_path(const json_t *place)
{
    json_t *owner = json_deep_copy(place);
    if (json_has(place, "fork"))
        json_object_set(owner, "repository", json_object_get(place, "fork"));
    char *path = place_path(owner, place_forge(place)->status_path, 0);
    json_decref(owner);
    return path;
}

static const char *send(struct publication *publication, struct client *client, struct error *error)
{
    const json_t *place = publication->place;
    const struct forge *forge = place_forge(place);
    const char *state = forge->states[claim_state(publication)], *link = json_text(place, "link");
    struct buffer headline = {0};
    claim_add_headline(&headline, publication);
    buffer_set_length(&headline, MIN(headline.length, forge->longest_description));
    json_t *fields = json_pack("{s:s,s:s,s:s}", "state", state, forge->status_name_key,
                               publication->name, "description", headline.data);
    if (*link && strlen(link) <= forge->longest_link)
        json_object_set_new(fields, "target_url", json_string(link));
    if (json_has(place, "pipeline"))
        json_set_whole(fields, "pipeline_id", strtod(json_text(place, "pipeline"), NULL));

    char *body = json_dumps(fields, JSON_COMPACT), *path = status_path(place);
    /* GitLab answers 409 while another status of the commit is being written. */
    struct call call = {
        .method = "POST", .path = path, .body = body, .conflict_is_transient = true};
    struct reply reply;
    bool set =
        client_call(client, call, &reply, error) &&
        (json_has(reply.body, "id") ||
         fail_system(error, "the server's answer is not a commit status; check that --api-url is "
                            "the address of the API, and not of a web page"));
    reply_release(&reply);
    free(path);
    free(body);
    json_decref(fields);
    buffer_release(&headline);
    return set ? state : NULL;
}

const struct publish_part status_part = {
    .name = "status", .calls_forge = true, .speaks_for_commit = true, .lacks = lacks, .send = send};
