#include "base/markdown.h"

#include <string.h>
#include <strings.h>

/* Invisible, but a forge no longer sees a mention, a reference or an address across it. */
#define WORD_JOINER "&#8288;"

static bool starts_character(char byte)
{
    return ((unsigned char)byte & 0xc0) != 0x80;
}

void markdown_add_text(struct buffer *out, const char *text, size_t room)
{
    for (size_t start = out->length; *text && *text != '\n' && *text != '\r'; text++) {
        if (out->length - start >= room && starts_character(*text)) {
            buffer_add_text(out, "...");
            return;
        }
        if (strchr("\\`*_[]|~$!", *text))
            buffer_printf(out, "\\%c", *text);
        else if (strchr("<>&", *text))
            buffer_printf(out, "&#%d;", *text);
        else if (strchr("@#", *text) || strncmp(text, "://", 3) == 0 ||
                 strncasecmp(text, "www.", 4) == 0)
            buffer_printf(out, "&#%d;" WORD_JOINER, *text);
        else
            buffer_add_char(out, *text);
    }
}

/* An indented block, unlike a fenced one, cannot be closed by what it holds. */
void markdown_add_block(struct buffer *out, const char *text, size_t room)
{
    bool in_line = false;
    for (size_t start = out->length; *text; text++) {
        if (!in_line)
            buffer_add_text(out, "    ");
        if (out->length - start >= room && starts_character(*text)) {
            buffer_add_text(out, "...");
            in_line = true;
            break;
        }
        in_line = *text != '\n' && *text != '\r';
        buffer_add_char(out, in_line ? *text : '\n');
    }
    buffer_add_text(out, in_line ? "\n\n" : "\n");
}
