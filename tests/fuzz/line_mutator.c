/* Changes whole lines and numbers of a text, so that most of it still parses. */
#include "base/buffer.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/span.h"
#include "tests/fuzz/target.h"

static const char *const odd_numbers[] = {
    "0",   "1",     "-1",  "2", "0.5",        "1e-300",     "1e300",
    "nan", "99999", "1,5", "",  "4294967296", "2147483648", "9223372036854775807",
};

static size_t below(struct random *random, size_t count)
{
    return (size_t)(random_next(random) % count);
}

/* Up to `most` whole lines, from anywhere in a text that is not empty. */
static struct span some_lines(struct span text, size_t most, struct random *random)
{
    size_t start = below(random, text.length);
    while (start > 0 && text.data[start - 1] != '\n')
        start--;
    struct span rest = {text.data + start, text.length - start}, line;
    for (size_t count = 1 + below(random, most); count > 0; count--)
        span_take_line(&rest, &line);
    return (struct span){text.data + start, text.length - start - rest.length};
}

static struct span some_number(struct span text, struct random *random)
{
    size_t start = below(random, text.length);
    while (start < text.length && !is_digit(text.data[start]))
        start++;
    while (start > 0 && is_digit(text.data[start - 1]))
        start--;
    size_t end = start;
    while (end < text.length && (is_digit(text.data[end]) || text.data[end] == '.'))
        end++;
    return (struct span){text.data + start, end - start};
}

/* Gives the part of the text that `added` is to replace. */
static struct span choose_change(struct span text, struct random *random, struct buffer *added)
{
    enum { FEW_LINES = 3, MANY_LINES = 40, MOST_COPIES = 6 };
    struct span lines = some_lines(text, FEW_LINES, random), number = some_number(text, random),
                digits = number, block = some_lines(text, MANY_LINES, random);
    double choice = random_unit(random), value = 1;
    if (choice < 0.2)
        return lines;
    if (choice < 0.4) {
        buffer_add_text(added, odd_numbers[below(random, COUNT_OF(odd_numbers))]);
        return number;
    }
    if (choice < 0.6) {
        span_take_real(&digits, &value);
        buffer_printf(added, "%.*f", span_contains(number, ".") ? 4 : 0,
                      value * 2 * random_unit(random));
        return number;
    }
    if (choice < 0.65)
        buffer_add_char(added, PART_SEPARATOR);
    for (size_t copies = choice < 0.8 ? 1 : below(random, MOST_COPIES) + 1; copies > 0; copies--)
        buffer_add(added, block.data, block.length);
    return (struct span){choice < 0.9 ? lines.data : block.data, 0};
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed)
{
    struct random random = {seed};
    if (length == 0 || random_unit(&random) < 0.3)
        return LLVMFuzzerMutate(bytes, length, room);
    struct buffer added = {0};
    struct span replaced = choose_change((struct span){(char *)bytes, length}, &random, &added);
    size_t start = (size_t)(replaced.data - (char *)bytes), end = start + replaced.length,
           changed = length - replaced.length + added.length;
    if (changed <= room) {
        memmove(bytes + start + added.length, bytes + end, length - end);
        memcpy(bytes + start, buffer_text(&added), added.length);
    }
    buffer_release(&added);
    return changed <= room ? changed : LLVMFuzzerMutate(bytes, length, room);
}
