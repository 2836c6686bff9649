#include "base/json.h"
#include "base/secrets.h"
#include "tests/support/unit.h"

#include <stdlib.h>

static const char *redacted(const char *text)
{
    struct buffer *buffer = unit_buffer();
    buffer_add_text(buffer, text);
    secrets_redact(buffer);
    return buffer_text(buffer);
}

static const struct {
    const char *name, *value;
    bool hidden;
} variables[] = {
    {"CI_JOB_TOKEN", "made-up-value", true},
    {"db_password", "made-up-value", true},
    {"DB_PASSWORD", "abc", true},
    {"DB_PASS", "4711", true},
    {"api_key", "1234567", true},
    {"VENDOR_KEY", "made-up-value", true},
    {"GH_PAT", "made-up-value", true},
    {"SECRET_WORD", "pw-12", true},
    {"ANYTHING", "ghp_madeupmadeup", true},
    {"TOKENIZER_TOKEN", "12345678", true},
    {"PERFGATE_WEBHOOK_URL", "made-up-value", true},
    {"KEYBOARD", "made-up-value", false},
    {"BUILDKITE_STEP_KEY", "mobilenet", false},
    {"SORT_KEY", "name", false},
    {"PYTHONPATH", "made-up-value", false},
    {"PWD", "made-up-value", false},
    {"TOKEN_FILE", "/dev/null", false},
    {"TOKENIZER", "made-up-value", false},
    {"MAX_TOKENS", "2048", false},
    {"TOKEN_MODE", "fast", false},
    {"USE_TOKEN", "true", false},
};

TEST_EACH(hides_the_values_of_secret_variables, variables)
{
    clearenv();
    setenv(variables[row].name, variables[row].value, 1);
    const char *text = unit_printf("%s, again %s.", variables[row].value, variables[row].value);
    ck_assert_str_eq(redacted(text), variables[row].hidden ? "***, again ***." : text);
}

static const struct {
    const char *secret, *text, *shown;
} texts[] = {
    {"made-up-value\r\n", "as made-up-value.", "as ***."},
    {"it's \"so\"", "'it'\\''s \"so\"' 'it'\"'\"'s \"so\"'", "'***' '***'"},
    {"it's \"so\"", "\"it's \\\"so\\\"\" it%27s%20%22so%22", "\"***\" ***"},
    {"first line of a key\nsecond line of it", "first line of a key\\nsecond line of it",
     "***\\n***"},
    {"pw12", "-ppw12", "-p***"},
    {"test", "test: latest test.yaml a/test/b test_1 =test",
     "***: latest test.yaml a/test/b test_1 =***"},
    {"4711", "0.4711 47110 4711.5 (4711)", "0.4711 47110 4711.5 (***)"},
    {"", "get 'https://me:p'w@host/a@b?sig=1&x=2#f', then", "get 'https://***@host/a@b?***', then"},
    {"", "s3://me:a/b@host/c", "s3://***@host/c"},
    {"", "http://host:80/a@b http://[::1]:80/@ :// x",
     "http://host:80/a@b http://[::1]:80/@ :// x"},
};

TEST_EACH(hides_a_secret_however_it_is_written, texts)
{
    clearenv();
    secrets_add("benchmarks.0.env.PASSWORD", texts[row].secret);
    ck_assert_str_eq(redacted(texts[row].text), texts[row].shown);
    ck_assert_str_eq(redacted(texts[row].shown), texts[row].shown);
}

TEST(hides_all_of_a_secret_that_holds_another)
{
    clearenv();
    setenv("A_TOKEN", "made-up-user", 1);
    setenv("B_TOKEN", "made-up-user:and-more", 1);
    ck_assert_str_eq(redacted("as made-up-user:and-more"), "as ***");
}

TEST(hides_the_parts_of_a_url_that_are_printed_alone)
{
    clearenv();
    setenv("DATA", "https://me:made-up@host/file?v=2&sig=0123456789abcdef", 1);
    ck_assert_str_eq(redacted("me made-up 2 0123456789abcdef"), "me *** 2 ***");
}

TEST(errors_hide_secrets_and_stored_names_stay_whole)
{
    clearenv();
    setenv("API_KEY", "mobilenet", 1);
    struct error error = {0};
    fail_input(&error, "refused %s", "mobilenet");
    ck_assert_str_eq(error.message, "refused ***");
    json_t *id = json_printable(span_of("mobilenet/host/default"));
    ck_assert_str_eq(json_string_value(id), "mobilenet/host/default");
    json_decref(id);
}

static const struct {
    const char *given, *stored;
} settings[] = {
    {"env.API_TOKEN=x", "env.API_TOKEN=${API_TOKEN}"},
    {"net.env.DATA=https://me:pw@host/", "net.env.DATA=${DATA}"},
    {"env.API_TOKEN=${OTHER}", "env.API_TOKEN=${OTHER}"},
    {"env.MAX_TOKENS=128", "env.MAX_TOKENS=128"},
    {"token.threads=4", "token.threads=4"},
    {"model.url=https://host/a?sig=1", "model.url=https://host/a?***"},
    {"nonsense", "nonsense"},
};

TEST_EACH(a_stored_setting_holds_no_secret, settings)
{
    clearenv();
    char *stored = secrets_redacted_setting(settings[row].given);
    ck_assert_str_eq(stored, settings[row].stored);
    free(stored);
}
