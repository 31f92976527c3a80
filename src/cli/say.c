#include <stdio.h>

#include "base/text.h"
#include "cli/commands.h"

void command_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* Line by line, since a mistake in a formula is shown under its place. */
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *printable = text_printable(*line);
        fprintf(stderr, "%s%s\n", line == lines ? "hotmiss: " : "", printable);
    }
}
