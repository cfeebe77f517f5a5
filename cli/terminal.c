#include "cli/terminal.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "plots/typesetter.h"

enum { WIDTH_OF_A_PIPE = 100, NARROWEST = 40 };

struct terminal terminal_of(FILE *stream) {
    bool interactive = isatty(fileno(stream)) && g_strcmp0(getenv("TERM"), "dumb") != 0;
    const char *no_colour = getenv("NO_COLOR");
    struct winsize size;
    bool sized = ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return (struct terminal){stream, interactive, interactive && !(no_colour && *no_colour),
                             sized ? MAX(size.ws_col, NARROWEST) : WIDTH_OF_A_PIPE};
}

const char *text_harmless(const char *text, struct arena *arena) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) harmless = g_string_new(NULL);
    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        if (letter_is_unprintable(character)) {
            g_string_append_printf(harmless, "\\u%04x", character);
        } else {
            g_string_append_unichar(harmless, character);
        }
    }
    return arena_string(arena, harmless->str);
}

int text_width(const char *text) {
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
    }
    return width;
}

void terminal_say(const struct terminal *terminal, enum tone tone, const char *format, ...) {
    static const char *const codes[] = {[TONE_STRONG] = "1",
                                        [TONE_FAINT] = "2",
                                        [TONE_GOOD] = "32",
                                        [TONE_DOUBTFUL] = "33",
                                        [TONE_BAD] = "1;31"};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    bool ends_line = g_str_has_suffix(format, "\n");
    text[strlen(text) - ends_line] = '\0';
    LOCAL_ARENA(arena);
    if (terminal->colour && tone != TONE_PLAIN && *text) {
        fprintf(terminal->stream, "\033[%sm%s\033[0m", codes[tone], text_harmless(text, &arena));
    } else {
        fputs(text_harmless(text, &arena), terminal->stream);
    }
    if (ends_line) {
        fputc('\n', terminal->stream);
    }
}

void terminal_wrap(const struct terminal *terminal, enum tone tone, int indent, const char *text) {
    LOCAL_ARENA(arena);
    g_auto(GStrv) words = g_strsplit(text_harmless(text, &arena), " ", -1);
    g_autoptr(GString) line = g_string_new(NULL);
    for (char **word = words; *word; word++) {
        if (line->len > 0 &&
            indent + text_width(line->str) + 1 + text_width(*word) > terminal->width) {
            terminal_say(terminal, tone, "%*s%s\n", indent, "", line->str);
            g_string_truncate(line, 0);
        }
        g_string_append_printf(line, "%s%s", line->len > 0 ? " " : "", *word);
    }
    terminal_say(terminal, tone, "%*s%s\n", indent, "", line->str);
}

void terminal_heading(const struct terminal *terminal, enum tone tone, const char *text) {
    fputc('\n', terminal->stream);
    terminal_wrap(terminal, tone, 0, text);
}
