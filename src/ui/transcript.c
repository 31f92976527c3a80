#include "ui/transcript.h"

#include <glib.h>
#include <string.h>

enum {
    KEPT_LINES = 10000,
    KEPT_LINE_BYTES = 1024,
    TAB_STOP = 8,
    ESCAPE = '\033',
};

typedef enum {
    IN_TEXT,
    IN_ESCAPE,
    IN_CONTROL_SEQUENCE,
    IN_STRING, /* such as a window title */
} ParserState;

struct Transcript {
    GString *lines[KEPT_LINES]; /* a ring */
    uint64_t last;              /* the number of the line being written */
    uint64_t version;
    ParserState state;
    bool returned;
};

static GString *start_line(Transcript *transcript, uint64_t number)
{
    GString **line = &transcript->lines[number % KEPT_LINES];
    transcript->last = number;
    transcript->returned = false;
    return *line = *line ? g_string_truncate(*line, 0) : g_string_new(NULL);
}

Transcript *transcript_new(void)
{
    Transcript *transcript = g_new0(Transcript, 1);
    start_line(transcript, 0);
    return transcript;
}

void transcript_free(Transcript *transcript)
{
    for (size_t i = 0; i < KEPT_LINES && transcript->lines[i]; i++)
        g_string_free(transcript->lines[i], true);
    g_free(transcript);
}

static ParserState next_state(ParserState state, char byte)
{
    if (byte == ESCAPE)
        return IN_ESCAPE;
    if (byte == '\n') /* so that stray bytes cannot swallow what follows */
        return IN_TEXT;
    switch (state) {
    case IN_ESCAPE:
        if (byte == '[')
            return IN_CONTROL_SEQUENCE;
        return byte && strchr("]PX^_", byte) ? IN_STRING : byte >= ' ' && byte <= '/' ? IN_ESCAPE : IN_TEXT;
    case IN_CONTROL_SEQUENCE:
        return byte >= '@' ? IN_TEXT : state;
    case IN_STRING:
        return byte == '\a' ? IN_TEXT : state;
    default:
        return IN_TEXT;
    }
}

static void add_text(Transcript *transcript, char byte)
{
    GString *line = transcript->lines[transcript->last % KEPT_LINES];
    if (byte == '\n') {
        start_line(transcript, transcript->last + 1);
    } else if (byte == '\r') {
        transcript->returned = true;
    } else if (byte == '\b') {
        const char *previous = g_utf8_find_prev_char(line->str, line->str + line->len);
        g_string_truncate(line, previous ? (size_t)(previous - line->str) : 0);
    } else if (byte == '\t' || (unsigned char)byte >= ' ') {
        if (transcript->returned)
            start_line(transcript, transcript->last);
        for (size_t left = byte == '\t' ? TAB_STOP - line->len % TAB_STOP : 1;
             left > 0 && line->len < KEPT_LINE_BYTES; left--)
            g_string_append_c(line, byte == '\t' ? ' ' : byte);
    }
}

void transcript_add(Transcript *transcript, const char *bytes, size_t length)
{
    transcript->version++;
    for (size_t i = 0; i < length; i++) {
        if (transcript->state == IN_TEXT || bytes[i] == '\n')
            add_text(transcript, bytes[i]);
        transcript->state = next_state(transcript->state, bytes[i]);
    }
}

static uint64_t first_number(const Transcript *transcript)
{
    return transcript->last < KEPT_LINES ? 0 : transcript->last + 1 - KEPT_LINES;
}

int transcript_length(const Transcript *transcript)
{
    return (int)(transcript->last - first_number(transcript)) +
           (transcript->lines[transcript->last % KEPT_LINES]->len > 0);
}

const char *transcript_line(const Transcript *transcript, int position)
{
    return transcript->lines[(first_number(transcript) + (uint64_t)position) % KEPT_LINES]->str;
}

bool transcript_lost_lines(const Transcript *transcript)
{
    return first_number(transcript) > 0;
}

uint64_t transcript_version(const Transcript *transcript)
{
    return transcript->version;
}
