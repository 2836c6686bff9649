/* Keeps one comment on the merge request, and edits it in place. */
#include "reports/publish/publish.h"

#include <stdlib.h>

static const char *lacks(const struct publication *publication)
{
    return json_has(publication->place, "request") || json_has(publication->place, "head")
               ? NULL
               : "a merge request, which --pr names";
}

static json_t *list(struct client *client, const json_t *place, const char *pattern,
                    const char *query, struct error *error)
{
    char *path = place_path(place, pattern, 0), *with_query = xprintf("%s%s", path, query);
    json_t *items = client_list(client, with_query, error);
    free(with_query);
    free(path);
    return items;
}

/* Matching the commit too keeps a slow, older run from overwriting a newer one's comment. */
static bool find_request(struct client *client, json_t *place, struct error *error)
{
    json_t *requests = list(client, place, "/repos/{repository}/pulls?head={head}",
                            "&state=open&per_page=100", error);
    for (size_t i = 0; i < json_array_size(requests) && !json_has(place, "request"); i++) {
        const json_t *request = json_array_get(requests, i);
        if (json_text_is(json_object_get(request, "head"), "sha", json_text(place, "commit")))
            json_set_format(place, "request", "%.0f", json_number(request, "number"));
    }
    bool listed = requests != NULL;
    json_decref(requests);
    return listed;
}

/* Leaves the id at 0 for a token that may not ask, as that of a GitHub job. */
static bool find_own_id(struct client *client, double *id, struct error *error)
{
    struct reply reply;
    struct error failure = {0};
    bool answered =
        client_call(client, (struct call){.method = "GET", .path = "/user"}, &reply, &failure) ||
        reply.status == 403 || reply.status == 404;
    *id = json_number(reply.body, "id");
    reply_release(&reply);
    return answered || fail_system(error, "%s", failure.message);
}

/* Anyone can copy the marker, and could then rewrite the verdict in a comment that is theirs. */
static bool may_be_ours(const json_t *author, double own_id)
{
    if (own_id != 0)
        return json_number(author, "id") == own_id;
    return !json_has(author, "type") || json_text_is(author, "type", "Bot");
}

/* *found is a new reference, or NULL. */
static bool find_comment(struct client *client, const struct publication *publication,
                         json_t **found, struct error *error)
{
    const struct forge *forge = place_forge(publication->place);
    json_t *comments =
        list(client, publication->place, forge->comments_path, forge->list_query, error);
    struct buffer marker = {0};
    comment_add_marker(&marker, publication);
    bool searched = comments != NULL, asked = false;
    double own_id = 0;
    *found = NULL;
    for (size_t i = 0; i < json_array_size(comments) && searched && !*found; i++) {
        json_t *comment = json_array_get(comments, i);
        if (!span_starts_with(span_of(json_text(comment, "body")), marker.data))
            continue;
        searched = asked || find_own_id(client, &own_id, error);
        asked = true;
        if (searched && may_be_ours(json_object_get(comment, forge->author_key), own_id))
            *found = json_incref(comment);
    }
    buffer_release(&marker);
    json_decref(comments);
    return searched;
}

static const char *write_comment(struct client *client, const json_t *place, const json_t *earlier,
                                 const char *text, struct reply *reply, struct error *error)
{
    if (earlier && json_text_is(earlier, "body", text))
        return "already up to date";
    const struct forge *forge = place_forge(place);
    json_t *fields = json_pack("{s:s}", "body", text);
    char *body = json_dumps(fields, JSON_COMPACT),
         *path = place_path(place, earlier ? forge->edit_path : forge->comments_path,
                            json_integer_value(json_object_get(earlier, "id")));
    struct call call = {.method = earlier ? forge->edit_method : "POST",
                        .path = path,
                        .body = body,
                        .only_once = !earlier};
    bool written = client_call(client, call, reply, error);
    free(path);
    free(body);
    json_decref(fields);
    if (!written)
        return NULL;
    return earlier ? "updated" : "created";
}

/* Each try looks first, since a post that seemed to fail may have gone through. */
static const char *send(struct publication *publication, struct client *client, struct error *error)
{
    json_t *place = publication->place;
    if (!json_has(place, "request") && !find_request(client, place, error))
        return NULL;
    if (!json_has(place, "request"))
        return "left out, since no open pull request is at this commit any more";
    bool with_cases = true;
    for (int failures = 0;; failures++) {
        json_t *earlier = NULL;
        if (!find_comment(client, publication, &earlier, error))
            return NULL;
        struct buffer text = {0};
        struct reply reply = {0};
        struct error failure = {0};
        comment_add_text(&text, publication, with_cases);
        const char *outcome = write_comment(client, place, earlier, text.data, &reply, &failure);
        bool too_long = with_cases && (reply.status == 413 || reply.status == 422),
             worth_a_retry = reply.in_doubt || (earlier && reply.status == 404);
        reply_release(&reply);
        buffer_release(&text);
        json_decref(earlier);
        if (outcome)
            return with_cases ? outcome : "written without its cases, which the server refused";
        with_cases &= !too_long;
        if (!too_long && !(worth_a_retry && client_back_off(client, failures))) {
            *error = failure;
            return NULL;
        }
    }
}

const struct outlet comment_outlet = {
    .name = "comment", .calls_forge = true, .lacks = lacks, .send = send};
