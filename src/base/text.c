#include "base/text.h"

#include <glib.h>

char *text_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *printable = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(printable, g_unichar_isprint(character) ? character : 0xfffd);
    }
    return g_string_free(printable, FALSE);
}

char *text_hexadecimal(const uint8_t *bytes, size_t length)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < length; i++)
        g_string_append_printf(text, "%02x", bytes[i]);
    return g_string_free(text, FALSE);
}
