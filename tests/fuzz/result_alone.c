/* A result without its run folder, which is far quicker than the commands of the target `result`.
 */
#include "records/result_file.h"
#include "reports/report.h"
#include "tests/fuzz/target.h"

static void render(const struct result *result)
{
    struct buffer text = {0};
    junit_reporter.render(&text, result);
    html_reporter.render(&text, result);
    require(!strstr(buffer_text(&text), MARKUP));
    /* These two may show it: Markdown does so in its code blocks. */
    markdown_reporter.render(&text, result);
    terminal_render(&text, result, (struct terminal){.width = 40});
    buffer_release(&text);
}

static void require_opens_again(const struct result *result)
{
    struct result again = {0};
    FILE *copy = fopen("again.json", "w");
    require(copy);
    result_print(copy, result);
    require(fclose(copy) == 0 && result_read("again.json", &again, &(struct error){0}));
    result_release(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct result result = {0};
    enter_scratch_folder();
    write_input("result.json", bytes, length);
    if (result_read("result.json", &result, &(struct error){0})) {
        render(&result);
        require_opens_again(&result);
    }
    result_release(&result);
    return 0;
}
