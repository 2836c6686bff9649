/* Keeps one comment on the merge request, and edits it in place. */
#include "reports/publish/publish.h"

#include <stdlib.h>
#include <strings.h>

#define MOVED_ON "not posted, since the pull request has a newer commit or is no longer open"

static const char *lacks(const struct publication *publication)
{
    return json_has(publication->place, "request") || json_has(publication->place, "head")
               ? NULL
               : "the number of a pull request; give it with --pr";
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

/* None is found once the branch has moved on. */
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

/* Oldest first, as the forges list them. NULL on failure. */
static json_t *find_comments(struct client *client, const struct publication *publication,
                             struct error *error)
{
    const struct forge *forge = place_forge(publication->place);
    json_t *comments =
               list(client, publication->place, forge->comments_path, forge->list_query, error),
           *ours = comments ? json_array() : NULL;
    struct buffer marker = {0};
    comment_add_marker(&marker, publication);
    bool asked = false;
    double own_id = 0;
    for (size_t i = 0; i < json_array_size(comments); i++) {
        json_t *comment = json_array_get(comments, i);
        if (!span_starts_with(span_of(json_text(comment, "body")), marker.data))
            continue;
        if (!asked && !find_own_id(client, &own_id, error)) {
            json_decref(ours);
            ours = NULL;
            break;
        }
        asked = true;
        if (may_be_ours(json_object_get(comment, forge->author_key), own_id))
            json_array_append(ours, comment);
    }
    buffer_release(&marker);
    json_decref(comments);
    return ours;
}

static json_t *newest_of(const json_t *comments)
{
    return json_array_get(comments, json_array_size(comments) - 1);
}

static char *path_of(const json_t *place, const json_t *comment)
{
    const struct forge *forge = place_forge(place);
    return place_path(place, comment ? forge->comment_path : forge->comments_path,
                      json_integer_value(json_object_get(comment, "id")));
}

/*
 * Jobs that find no comment at the same moment each post one. All agree to keep the newest, so
 * whichever looks last leaves one. What cannot be removed now is tried again by the next job.
 */
static void remove_older(struct client *client, const json_t *place, const json_t *comments)
{
    const char *key = place_forge(place)->author_key;
    double author_id = json_number(json_object_get(newest_of(comments), key), "id");
    for (size_t i = 0; i + 1 < json_array_size(comments); i++) {
        const json_t *comment = json_array_get(comments, i);
        if (json_number(json_object_get(comment, key), "id") != author_id)
            continue;
        char *path = path_of(place, comment);
        struct reply reply;
        client_call(client, (struct call){.method = "DELETE", .path = path}, &reply,
                    &(struct error){0});
        reply_release(&reply);
        free(path);
    }
}

static const char *write_comment(struct client *client, const json_t *place, const json_t *earlier,
                                 const char *text, struct reply *reply, struct error *error)
{
    if (earlier && json_text_is(earlier, "body", text))
        return "already up to date";
    json_t *fields = json_pack("{s:s}", "body", text);
    char *body = json_dumps(fields, JSON_COMPACT), *path = path_of(place, earlier);
    struct call call = {.method = earlier ? place_forge(place)->edit_method : "POST",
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

/*
 * A slow job for an older commit must not replace a newer one's comment. Where the server will not
 * say where the request is, only another commit's comment is in danger. False on failure too.
 */
static bool is_current(struct client *client, const struct publication *publication,
                       const json_t *earlier, struct error *error)
{
    const json_t *place = publication->place;
    const struct result *result = publication->result;
    const struct forge *forge = place_forge(place);
    const char *commit =
        json_has(place, "commit") ? json_text(place, "commit") : or_empty(result->run.commit);
    if (!*commit)
        return true;
    char *path = place_path(place, forge->request_path, 0);
    struct reply reply;
    struct error failure = {0};
    bool answered =
        client_call(client, (struct call){.method = "GET", .path = path}, &reply, &failure);
    const char *head = json_string_value(json_at(reply.body, forge->request_commit_key));
    bool current = false;
    if (answered && head)
        current = strcasecmp(head, commit) == 0 || json_text_is(place, "source_commit", head) ||
                  claim_measured(result, head);
    else if ((answered || reply.status == 403 || reply.status == 404) &&
             !comment_is_for_another(json_text(earlier, "body"), commit))
        current = true;
    else
        fail_system(error, "cannot tell whether the pull request has a newer commit: %s",
                    answered ? "the server's answer names no commit; check --api-url"
                             : failure.message);
    reply_release(&reply);
    free(path);
    return current;
}

/* Each try looks first, since a post that seemed to fail may have gone through. */
static const char *send(struct publication *publication, struct client *client, struct error *error)
{
    json_t *place = publication->place;
    if (!json_has(place, "request") && !find_request(client, place, error))
        return NULL;
    if (!json_has(place, "request"))
        return MOVED_ON;
    bool with_cases = true;
    for (int failures = 0;; failures++) {
        json_t *ours = find_comments(client, publication, error), *earlier = newest_of(ours);
        if (!ours || !is_current(client, publication, earlier, error)) {
            json_decref(ours);
            return error->kind ? NULL : MOVED_ON;
        }
        struct buffer text = {0};
        struct reply reply = {0};
        struct error failure = {0};
        comment_add_text(&text, publication, with_cases);
        const char *outcome = write_comment(client, place, earlier, text.data, &reply, &failure);
        bool too_long = with_cases && (reply.status == 413 || reply.status == 422),
             worth_a_retry = reply.in_doubt || (earlier && reply.status == 404);
        reply_release(&reply);
        buffer_release(&text);
        if (outcome && !earlier) {
            json_decref(ours);
            ours = find_comments(client, publication, &(struct error){0});
        }
        if (outcome)
            remove_older(client, place, ours);
        json_decref(ours);
        if (outcome)
            return with_cases ? outcome : "written without its cases, which the server refused";
        with_cases &= !too_long;
        if (!too_long && !(worth_a_retry && client_back_off(client, failures))) {
            *error = failure;
            return NULL;
        }
    }
}

const struct publish_part comment_part = {.name = "comment",
                                          .calls_forge = true,
                                          .speaks_for_commit = true,
                                          .lacks = lacks,
                                          .send = send};
