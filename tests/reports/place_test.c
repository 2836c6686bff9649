/* Reading a CI's variables calls no server. */
#include "reports/publish/place.h"
#include "tests/support/unit.h"

#include <stdlib.h>

static json_t *place_with(const char *variables)
{
    clearenv();
    char *rest = unit_printf("%s", variables);
    for (char *entry; (entry = strsep(&rest, " "));)
        putenv(entry);
    json_t *place = unit_keep_json(place_from_ci());
    clearenv();
    return place;
}

static const char *const systems[][2] = {
    {"JENKINS_URL=x GIT_URL=https://name:word@github.com/team/app.git GIT_COMMIT=abc",
     "{'forge':'github','api_url':'https://api.github.com','repository':'team/"
     "app','commit':'abc'}"},
    {"JENKINS_URL=x CHANGE_URL=https://forge.test:8443/a/b/c/-/merge_requests/12",
     "{'forge':'gitlab','api_url':'https://forge.test:8443/api/v4','repository':'a/b/c',"
     "'request':'12'}"},
    {"JENKINS_URL=x GIT_URL=ssh://git@forge.test:22/team/app.git",
     "{'forge':null,'api_url':null,'repository':'team/app'}"},
    {"CIRCLECI=true CIRCLE_PULL_REQUEST=https://forge.test/team/app/pulls/3 CIRCLE_SHA1=abc",
     "{'forge':'gitea','api_url':'https://forge.test/api/v1','request':'3','commit':'abc'}"},
    {"BUILDKITE=true BUILDKITE_REPO=git@gitlab.com:team/app.git BUILDKITE_PULL_REQUEST=false",
     "{'forge':'gitlab','repository':'team/app','request':null}"},
    {"GITHUB_ACTIONS=true GITEA_ACTIONS=true GITHUB_REF=refs/pull/8/head GITHUB_SHA=abc",
     "{'forge':'gitea','request':'8','commit':'abc'}"},
    {"GITLAB_CI=true CI_PROJECT_ID=2 CI_MERGE_REQUEST_PROJECT_ID=1 CI_PIPELINE_ID=9",
     "{'repository':'1','pipeline':'9','fork':'2'}"},
};

TEST_EACH(each_ci_is_read, systems)
{
    assert_json(place_with(systems[row][0]), systems[row][1]);
}

TEST(another_forge_never_inherits_the_address)
{
    json_t *place = unit_json("{'forge':'gitlab'}");
    place_complete(place, unit_json("{'forge':'github','api_url':'https://forge.test',"
                                    "'repository':'a/b','request':'1','commit':'abc'}"));
    assert_json(place, "{'api_url':null,'repository':null,'request':null,'commit':'abc'}");
    struct error error = {0};
    ck_assert(!place_check(place, &error));
    assert_contains(error.message, "give --api-url");
}
