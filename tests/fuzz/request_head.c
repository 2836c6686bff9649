/* A libFuzzer target for the requests that `perfgate open` reads. */
#include "base/request_head.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct request_head head, of_half;
    enum request_state state =
                           request_head_parse(&head, (struct span){(const char *)bytes, length}),
                       earlier = request_head_parse(&of_half,
                                                    (struct span){(const char *)bytes, length / 2});
    /* The answer must not depend on how the bytes arrive. */
    if ((earlier != REQUEST_PARTIAL && earlier != state) ||
        (state == REQUEST_WHOLE &&
         (!span_starts_with(head.path, "/") || span_contains(head.host, "\n") ||
          span_contains(head.origin, "\n"))))
        abort();
    return 0;
}
