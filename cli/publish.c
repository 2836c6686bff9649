#include "reports/publish/publish.h"
#include "base/clock.h"
#include "base/environment.h"
#include "base/http.h"
#include "base/progress.h"
#include "base/units.h"
#include "cli/command.h"
#include "records/result_file.h"

#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_WAIT_NS (180.0 * NS_PER_S)

static json_t *find_place(const struct arguments *arguments)
{
    static const char *const keys[][2] = {{"forge", "forge"},     {"api-url", "api_url"},
                                          {"repo", "repository"}, {"commit", "commit"},
                                          {"pr", "request"},      {"link", "link"}};
    json_t *place = json_object(), *found = place_from_ci();
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *given = arguments_flag(arguments, keys[i][0]);
        if (given)
            json_set_text(place, keys[i][1], given);
    }
    place_complete(place, found);
    json_decref(found);
    return place;
}

static bool read_options(struct publication *publication, const struct arguments *arguments,
                         struct error *error)
{
    publication->webhook_url =
        arguments_flag_or(arguments, "webhook", env_or("PERFGATE_WEBHOOK_URL", NULL));
    publication->place = find_place(arguments);
    publication->commit_was_given = arguments_flag(arguments, "commit");
    publication->trusts_commit = arguments_flag(arguments, "trust-commit");
    publication->wait_left_ns = DEFAULT_WAIT_NS;
    return claim_name(publication, arguments_flag(arguments, "name"), error) &&
           arguments_quantity(arguments, "max-wait", QUANTITY_DURATION, &publication->wait_left_ns,
                              error);
}

/* One bit for each of publish_parts[]. What is asked for by name must be possible. */
static unsigned choose_named(const struct publication *publication, const char *names,
                             struct error *error)
{
    unsigned chosen = 0;
    struct span rest = span_of(names);
    for (struct span name; span_take_field(&rest, ',', &name);) {
        size_t i = 0;
        while (publish_parts[i] && !span_is(span_trim(name), publish_parts[i]->name))
            i++;
        if (!publish_parts[i])
            fail_input(error,
                       "--only has no part '%.*s'; choose from comment, status, summary, "
                       "annotations and webhook",
                       SPAN_ARGS(name));
        else if (publish_parts[i]->lacks(publication))
            fail_input(error, "--only %s needs %s", publish_parts[i]->name,
                       publish_parts[i]->lacks(publication));
        chosen |= 1U << i;
    }
    return chosen;
}

static unsigned choose_possible(const struct publication *publication, struct error *error)
{
    const json_t *place = publication->place;
    bool wants_forge = json_has(place, "forge") || json_has(place, "api_url"), uses_forge = false;
    unsigned chosen = 0;
    for (size_t i = 0; publish_parts[i]; i++) {
        if (!publish_parts[i]->lacks(publication) &&
            (wants_forge || !publish_parts[i]->calls_forge)) {
            chosen |= 1U << i;
            uses_forge |= publish_parts[i]->calls_forge;
        }
    }
    if (wants_forge && !uses_forge)
        fail_input(
            error,
            "no CI variable names a commit or a pull request to post to; give --commit or --pr");
    else if (!chosen)
        fail_input(error, "there is nowhere to publish, since no CI variable names a server; give "
                          "--forge, --api-url, --repo and --commit, or --webhook");
    return chosen;
}

static void rehearse(const struct publication *publication, unsigned chosen,
                     const struct arguments *arguments, struct error *error)
{
    json_t *plan = json_deep_copy(publication->place);
    struct buffer parts = {0}, comment = {0}, text = {0};
    for (size_t i = 0; publish_parts[i]; i++) {
        if (chosen >> i & 1 && publish_check(publish_parts[i], publication, error)) {
            buffer_separate(&parts, ",");
            buffer_add_text(&parts, publish_parts[i]->name);
        }
    }
    if (json_has(plan, "api_url")) {
        char *shown = http_public_url(json_text(plan, "api_url"));
        json_set_text(plan, "api_url", shown);
        free(shown);
    }
    json_set_text(plan, "name", publication->name);
    json_set_text(plan, "parts", buffer_text(&parts));
    const char *key;
    json_t *value;
    json_object_foreach (plan, key, value)
        buffer_printf(&text, "%-11s %s\n", key, json_string_value(value));
    comment_add_text(&comment, publication, true);
    buffer_printf(&text, "\n%s\n", comment.data);
    json_set_text(plan, "comment", comment.data);
    if (!error->kind)
        print_as_asked(arguments, json_incref(plan), &text);
    buffer_release(&text);
    buffer_release(&comment);
    buffer_release(&parts);
    json_decref(plan);
}

/* One part that fails stops no other. */
static void send_all(struct publication *publication, unsigned chosen, bool as_json,
                     struct error *error)
{
    json_t *document = json_object();
    struct buffer failed = {0};
    bool only_input = true;
    json_set_text(document, "verdict", verdict_names[publication->result->verdict]);
    for (size_t i = 0; publish_parts[i]; i++) {
        if (!(chosen >> i & 1))
            continue;
        struct error failure = {0};
        const char *outcome = publish_to(publish_parts[i], publication, &failure);
        json_set_text(
            json_member_object(json_member_object(document, "parts"), publish_parts[i]->name),
            outcome ? "outcome" : "error", outcome ? outcome : failure.message);
        progress_note("%s: %s", publish_parts[i]->name, outcome ? outcome : failure.message);
        if (!outcome) {
            buffer_separate(&failed, " and the ");
            buffer_add_text(&failed, publish_parts[i]->name);
            only_input &= failure.kind == ERROR_INPUT;
        }
    }
    /* GitHub reads its commands from both streams, and JSON must have standard output alone. */
    fputs(buffer_text(&publication->log_commands), as_json ? stderr : stdout);
    if (as_json)
        print_json(document);
    if (failed.length > 0)
        (only_input ? fail_input : fail_system)(
            error,
            "could not publish the %s; the cause is above, and the saved result is unchanged",
            failed.data);
    buffer_release(&failed);
    json_decref(document);
}

static enum exit_status publish(const struct arguments *arguments, struct error *error)
{
    const char *only = arguments_flag(arguments, "only");
    const char *given = arguments->words.count > 0 ? arguments->words.items[0] : DEFAULT_RUN_FOLDER;
    struct result result = {0};
    struct publication publication = {.result = &result};
    if (result_read(given, &result, error) && read_options(&publication, arguments, error)) {
        unsigned chosen =
            only ? choose_named(&publication, only, error) : choose_possible(&publication, error);
        if (!error->kind && arguments_flag(arguments, "dry-run"))
            rehearse(&publication, chosen, arguments, error);
        else if (!error->kind)
            send_all(&publication, chosen, arguments_flag(arguments, "json"), error);
    }
    buffer_release(&publication.log_commands);
    free(publication.name);
    json_decref(publication.place);
    result_release(&result);
    return EXIT_PASSED;
}

const struct command publish_command = {
    .name = "publish",
    .usage = "[RESULT] [OPTIONS]",
    .summary = "Post a result to a pull request on GitHub, GitLab or Gitea, or to a webhook.",
    .details = "It posts a comment and a commit status. RESULT is the --out folder of a run, by "
               "default " DEFAULT_RUN_FOLDER
               ". In CI, the server, repository, commit and pull request are found from the CI's "
               "variables, so you need only set PERFGATE_TOKEN.",
    .example = "perfgate-out --dry-run",
    .flags =
        (const struct flag[]){
            {"forge", "NAME", "The kind of server: github, gitlab or gitea."},
            {"api-url", "URL",
             "The address of the server's API, such as https://gitea.example.com/api/v1."},
            {"repo", "OWNER/NAME", "The repository, or GitLab's project number."},
            {"commit", "HASH", "The commit that gets the status."},
            {"pr", "NUMBER", "The pull or merge request that gets the comment."},
            {"link", "URL", "The address of the full report, to link to."},
            {"name", "NAME",
             "The name of the status and the comment. Default: made from the config's path"},
            {"trust-commit", NULL,
             "Post even if the run measured another commit, or uncommitted changes."},
            {"webhook", "URL",
             "Also post the result as JSON to this address. Default: PERFGATE_WEBHOOK_URL"},
            {"only", "PARTS",
             "Post only these, separated by commas: comment, status, summary, annotations, "
             "webhook."},
            {"max-wait", "TIME", "How long to keep retrying a busy server. Default: 3min"},
            {"dry-run", NULL, "Show the destination and the comment, and send nothing."},
            {"json", NULL, "Print what was done as JSON."},
            {0},
        },
    .most_words = 1,
    .run = publish,
};
