#include "reports/publish/place.h"

#include "base/http.h"
#include "base/memory.h"

#include <stdlib.h>
#include <strings.h>

const struct forge *place_forge(const json_t *place)
{
    const struct forge *const *forge = forges;
    while (*forge && strcasecmp((*forge)->name, json_text(place, "forge")) != 0)
        forge++;
    return *forge;
}

static bool contradicts(const json_t *place, const json_t *found, const char *key)
{
    return json_has(place, key) && json_has(found, key) &&
           strcasecmp(json_text(place, key), json_text(found, key)) != 0;
}

void place_complete(json_t *place, const json_t *found)
{
    json_t *usable = json_deep_copy(found);
    bool other_forge = contradicts(place, found, "forge"),
         other_repository = other_forge || contradicts(place, found, "repository");
    if (other_forge) {
        json_object_del(usable, "api_url");
        json_object_del(usable, "repository");
    }
    if (other_repository) {
        json_object_del(usable, "request");
        json_object_del(usable, "head");
    }
    if (other_repository || contradicts(place, found, "commit")) {
        json_object_del(usable, "pipeline");
        json_object_del(usable, "fork");
        json_object_del(usable, "source_commit");
    }
    json_object_update_missing(place, usable);
    json_decref(usable);

    struct span api_url = span_of(json_text(place, "api_url"));
    while (span_ends_with(api_url, "/"))
        api_url.length--;
    if (api_url.length > 0)
        json_object_set_new(place, "api_url", json_stringn(api_url.data, api_url.length));
}

static bool is_made_of(const char *text, const char *characters)
{
    return text[strspn(text, characters)] == '\0';
}

static bool is_web_address(const char *url)
{
    char *origin = http_origin(url);
    bool valid = origin != NULL;
    free(origin);
    return valid;
}

static bool check_repository(const struct forge *forge, const char *name, struct error *error)
{
    char *framed = xprintf("/%s/", name);
    const char *slash = strchr(name, '/');
    bool valid = !strstr(framed, "//") && !strstr(framed, "/./") && !strstr(framed, "/../") &&
                 (forge->repository_is_one_segment || (slash && !strchr(slash + 1, '/')));
    free(framed);
    if (!*name)
        return fail_input(
            error,
            "the repository is unknown, since no CI variable names it; give --repo OWNER/NAME");
    return valid ||
           fail_input(error, "the repository is not written as OWNER/NAME; correct --repo");
}

bool place_check(const json_t *place, struct error *error)
{
    const struct forge *forge = place_forge(place);
    const char *commit = json_text(place, "commit"), *request = json_text(place, "request");
    if (!forge)
        return fail_input(error, "%s; give --forge github, gitlab or gitea",
                          json_has(place, "forge")
                              ? "--forge names an unknown kind of server"
                              : "the kind of git server is unknown, since no CI variable names it");
    /* Guessing the public service would hand it a company's token. */
    if (!json_has(place, "api_url"))
        return fail_input(error,
                          "the server's address is unknown, since no CI variable names it; give "
                          "--api-url %s, or your own "
                          "server's address followed by %s",
                          forge->public_api, forge->api_path);
    if (!is_web_address(json_text(place, "api_url")))
        return fail_input(error,
                          "the API's address is not an http or https URL; correct --api-url");
    if (!http_check_private(json_text(place, "api_url"), "the token", error))
        return false;
    if (json_has(place, "link") && !is_web_address(json_text(place, "link")))
        return fail_input(error, "the link is not an http or https URL; correct --link");
    if (*commit && (!is_made_of(commit, "0123456789abcdefABCDEF") ||
                    (strlen(commit) != 40 && strlen(commit) != 64)))
        return fail_input(
            error, "'%s' is not a whole commit hash; give --commit $(git rev-parse HEAD)", commit);
    if (!is_made_of(request, "0123456789"))
        return fail_input(error, "'%s' is not the number of a merge request; correct --pr",
                          request);
    return check_repository(forge, json_text(place, "repository"), error);
}

char *place_path(const json_t *place, const char *pattern, json_int_t comment)
{
    const char *kept = place_forge(place)->repository_is_one_segment ? "" : "/";
    struct buffer path = {0};
    struct span rest = span_of(pattern);
    for (struct span literal, name; span_take_field(&rest, '{', &literal);) {
        buffer_add(&path, literal.data, literal.length);
        if (!span_take_field(&rest, '}', &name))
            break;
        const char *value = json_string_value(json_object_getn(place, name.data, name.length));
        if (span_is(name, "comment"))
            buffer_printf(&path, "%" JSON_INTEGER_FORMAT, comment);
        else if (value)
            http_add_encoded(&path, value, kept);
    }
    return buffer_detach(&path);
}
