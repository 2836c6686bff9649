#include "base/request_head.h"

#include "tests/support/unit.h"

static enum request_state parse(struct request_head *head, const char *text)
{
    return request_head_parse(head, unit_exact_copy(text, strlen(text)));
}

TEST(a_request_is_partial_until_its_empty_line)
{
    const char *text = "GET /a/b?c=d HTTP/1.1\r\nhOsT:  localhost:1 \r\nAccept: */*\r\n\r\n";
    struct request_head head;
    for (size_t length = 0; length < strlen(text); length++)
        ck_assert_int_eq(request_head_parse(&head, unit_exact_copy(text, length)), REQUEST_PARTIAL);
    ck_assert_int_eq(parse(&head, text), REQUEST_WHOLE);
    assert_span(head.method, "GET");
    assert_span(head.path, "/a/b");
    assert_span(head.host, "localhost:1");
    ck_assert_ptr_null(head.origin.data);
}

TEST(an_empty_header_is_not_an_absent_one)
{
    struct request_head head;
    ck_assert_int_eq(parse(&head, "GET / HTTP/1.0\nOrigin:\n\n"), REQUEST_WHOLE);
    ck_assert_ptr_nonnull(head.origin.data);
}

static const char *const malformed[] = {
    "\r\n",
    "GET\r\n",
    "GET a HTTP/1.1\r\n",
    "GET / HTTP/2\r\n",
    "GET / HTTP/1.1\r\nno colon\r\n",
    "GET / HTTP/1.1\r\nHost: a\r\nHost: b\r\n",
};

TEST_EACH(a_malformed_one_is_known_at_its_line, malformed)
{
    ck_assert_int_eq(parse(&(struct request_head){0}, malformed[row]), REQUEST_MALFORMED);
}

TEST(one_that_never_ends_is_malformed_at_the_limit)
{
    struct request_head head;
    ck_assert_int_eq(parse(&head, unit_repeat("x", LONGEST_REQUEST_HEAD - 1)), REQUEST_PARTIAL);
    ck_assert_int_eq(parse(&head, unit_repeat("x", LONGEST_REQUEST_HEAD)), REQUEST_MALFORMED);
}
