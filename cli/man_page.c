#include "cli/command.h"
#include "cli/manual.h"

static const char *const exit_statuses[][2] = {
    {"0", "Passed, or done."},
    {"1", "A check failed: something got worse by more than its limit."},
    {"2", "Bad usage, config or input file."},
    {"3", "Could not measure, publish or write."},
    {"4", "Inconclusive: too noisy to decide in the time allowed, or nothing to compare with."},
};

static const char *const variables[][2] = {
    {"PERFGATE_ALLOW_HTTP", "With 1, a token or password may go over plain HTTP to another host."},
    {"PERFGATE_NETRC", "A netrc file with logins for downloads."},
    {"PERFGATE_HOME", "Where runtimes and downloaded models are kept."},
    {"PERFGATE_BUILD_CACHE", "The most disk space that cached builds may take. Default: 10GiB"},
    {"PERFGATE_OFFLINE", "With 1, a run fetches no runtime, as with --offline."},
    {"PERFGATE_MAVEN", "Maven repositories with runtimes for phones, separated by spaces."},
    {"PERFGATE_ON", "Where a model with no config runs, as with --on."},
    {"PERFGATE_TOKEN",
     "The token with which publish posts. Default: GITHUB_TOKEN, GITLAB_TOKEN or GITEA_TOKEN."},
    {"PERFGATE_WEBHOOK_URL", "Where publish also posts JSON."},
    {"PERFGATE_WEBHOOK_SECRET", "The key with which publish signs what it posts to the webhook."},
    {"PERFGATE_HISTORY", "The database file of 'perfgate history', as with --db."},
    {"CURL_CA_BUNDLE", "A file of certificate authorities. Default: REQUESTS_CA_BUNDLE, "
                       "SSL_CERT_FILE, PIP_CERT or the system's."},
    {"SSL_CERT_DIR", "A folder of certificate authorities, in place of /etc/ssl/certs."},
    {"https_proxy", "The proxy for downloads and for publish, except to the hosts in no_proxy."},
    {"NO_COLOR", "Turns colour off."},
};

/* The leading \& keeps a line that starts with a dot or a quote from being a request. */
static void add_roff_line(struct buffer *out, const char *font, const char *text)
{
    buffer_printf(out, "\\&\\f%s", font);
    for (; *text; text++) {
        if (*text == '-')
            buffer_add_text(out, "\\-");
        else if (*text == '\\')
            buffer_add_text(out, "\\e");
        else if (*text == '\'')
            buffer_add_text(out, "\\(aq");
        else
            buffer_add_char(out, *text);
    }
    buffer_add_text(out, "\\fR\n");
}

static void add_entry(struct buffer *out, const char *term, const char *meaning)
{
    buffer_add_text(out, ".TP\n");
    add_roff_line(out, "B", term);
    add_roff_line(out, "R", meaning);
}

static void add_command(struct buffer *out, const struct command *command)
{
    struct buffer line = {0};
    buffer_printf(&line, "perfgate %s %s", command->name, command->usage);
    buffer_printf(out, ".SS %s\n", command->name);
    add_roff_line(out, "B", line.data);
    buffer_add_text(out, ".PP\n");
    add_roff_line(out, "R", command->summary);
    add_roff_line(out, "R", command->details);
    for (const struct flag *flag = command->flags; flag->name; flag++) {
        buffer_set_length(&line, 0);
        buffer_printf(&line, "--%s %s", flag->name, flag->value ? flag->value : "");
        add_entry(out, line.data, flag->help);
    }
    buffer_set_length(&line, 0);
    buffer_printf(&line, "Example: perfgate %s %s", command->name, command->example);
    buffer_add_text(out, ".PP\n");
    add_roff_line(out, "R", line.data);
    buffer_release(&line);
}

void manual_add_page(struct buffer *out)
{
    buffer_add_text(out, ".TH PERFGATE 1 \"\" \"perfgate " PERFGATE_VERSION "\"\n.nh\n.ad l\n"
                         ".SH NAME\nperfgate \\- " MANUAL_PURPOSE "\n"
                         ".SH SYNOPSIS\n"
                         ".B perfgate\n"
                         ".IR COMMAND \" [\" ARGUMENTS ]\n"
                         ".br\n"
                         ".B perfgate \\-\\-version\n"
                         ".SH DESCRIPTION\n"
                         "perfgate times a model, compares it with an older version or a stored "
                         "baseline, and says why a check failed.\n"
                         ".SH COMMANDS\n");
    for (const struct command *const *command = commands; *command; command++)
        add_command(out, *command);
    buffer_add_text(out, ".SH EXIT STATUS\n");
    for (size_t i = 0; i < COUNT_OF(exit_statuses); i++)
        add_entry(out, exit_statuses[i][0], exit_statuses[i][1]);
    buffer_add_text(out, ".SH ENVIRONMENT\n");
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        add_entry(out, variables[i][0], variables[i][1]);
    buffer_add_text(out, ".SH SEE ALSO\n.B perfgate help config\ndescribes every config key. The "
                         "rest of the manual is in share/doc/perfgate under the installation's "
                         "prefix.\n");
}
