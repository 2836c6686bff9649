#include "reports/publish/forge.h"

const struct forge github_forge = {
    .name = "github",
    .public_host = "github.com",
    .public_api = "https://api.github.com",
    .api_path = "/api/v3",
    .request_mark = "/pull/",
    .token_variable = "GITHUB_TOKEN",
    .token_needs = "the permissions pull-requests: write and statuses: write, which the job of a "
                   "pull request from a fork never has",
    .authorization = "Authorization: Bearer ",
    .accept = "Accept: application/vnd.github+json",
    .comments_path = "/repos/{repository}/issues/{request}/comments",
    .list_query = "?per_page=100",
    .edit_method = "PATCH",
    .comment_path = "/repos/{repository}/issues/comments/{comment}",
    .author_key = "user",
    .status_path = "/repos/{repository}/statuses/{commit}",
    .status_name_key = "context",
    .states = {[STATE_PASSED] = "success", [STATE_FAILED] = "failure", [STATE_BROKEN] = "error"},
    .longest_description = 140,
    .longest_link = 2000,
};

const struct forge gitlab_forge = {
    .name = "gitlab",
    .public_host = "gitlab.com",
    .public_api = "https://gitlab.com/api/v4",
    .api_path = "/api/v4",
    .request_mark = "/-/merge_requests/",
    .token_variable = "GITLAB_TOKEN",
    .token_needs = "the scope api and the role Developer; CI_JOB_TOKEN cannot comment",
    .authorization = "PRIVATE-TOKEN: ",
    .accept = "Accept: application/json",
    .repository_is_one_segment = true,
    .comments_path = "/projects/{repository}/merge_requests/{request}/notes",
    /* Oldest first, so that a note written meanwhile shifts no page. */
    .list_query = "?per_page=100&sort=asc",
    .edit_method = "PUT",
    .comment_path = "/projects/{repository}/merge_requests/{request}/notes/{comment}",
    .author_key = "author",
    .status_path = "/projects/{repository}/statuses/{commit}",
    .status_name_key = "name",
    .states = {[STATE_PASSED] = "success", [STATE_FAILED] = "failed", [STATE_BROKEN] = "failed"},
    .longest_description = 255,
    .longest_link = 255,
};

const struct forge gitea_forge = {
    .name = "gitea",
    .public_host = "gitea.com",
    .public_api = "https://gitea.com/api/v1",
    .api_path = "/api/v1",
    .request_mark = "/pulls/",
    .token_variable = "GITEA_TOKEN",
    .token_needs = "the scopes write:issue, write:repository and read:user",
    .authorization = "Authorization: token ",
    .accept = "Accept: application/json",
    .comments_path = "/repos/{repository}/issues/{request}/comments",
    .list_query = "",
    .edit_method = "PATCH",
    .comment_path = "/repos/{repository}/issues/comments/{comment}",
    .author_key = "user",
    .status_path = "/repos/{repository}/statuses/{commit}",
    .status_name_key = "context",
    .states = {[STATE_PASSED] = "success", [STATE_FAILED] = "failure", [STATE_BROKEN] = "error"},
    .longest_description = 255,
    .longest_link = 2000,
};

const struct forge *const forges[] = {&github_forge, &gitlab_forge, &gitea_forge, NULL};
