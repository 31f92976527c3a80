#include "output/sheet.h"

#include <csv.h>
#include <errno.h>
#include <json-c/json_object.h>
#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"

enum {
    USUAL_WIDTH = 80,
    FLUSH_BYTES = 1 << 16,
};

static unsigned terminal_width(FILE *stream)
{
    struct winsize size;
    if (!isatty(fileno(stream)))
        return 0;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : USUAL_WIDTH;
}

static bool choose_delimiter(const char *word, char *delimiter, GError **error)
{
    static const char *const words[][2] = {{"comma", ","}, {"tab", "\t"}, {"\\t", "\t"}, {"semicolon", ";"}};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        word = g_ascii_strcasecmp(word, words[i][0]) == 0 ? words[i][1] : word;
    *delimiter = *word;
    if (*word && !word[1] && (g_ascii_ispunct(*word) || *word == '\t' || *word == ' ') &&
        !strchr("\"'.-", *word))
        return true;
    return error_set(error, ERROR_USAGE,
                     "'%s' cannot be the delimiter; use comma, tab, semicolon, or one sign that is no quote "
                     "and no part of a number",
                     word);
}

bool report_style_choose(ReportStyle *style, FILE *stream, const char *format, const char *delimiter,
                         GError **error)
{
    static const char *const formats[] = {
        [REPORT_TEXT] = "text", [REPORT_CSV] = "csv", [REPORT_JSON] = "json"};
    *style = (ReportStyle){stream, delimiter ? REPORT_CSV : REPORT_TEXT, ',', terminal_width(stream)};
    for (style->format = format ? 0 : style->format;
         format && g_ascii_strcasecmp(format, formats[style->format]) != 0; style->format++)
        if (style->format == REPORT_JSON)
            return error_set(error, ERROR_USAGE, "no format '%s' for a table; use text, csv or json", format);
    if (delimiter && style->format != REPORT_CSV)
        return error_set(error, ERROR_USAGE, "--delimiter is for CSV; use --format csv");
    return !delimiter || choose_delimiter(delimiter, &style->delimiter, error);
}

bool report_style_finish(const ReportStyle *style, GError **error)
{
    if (fflush(style->stream) == 0 && !ferror(style->stream))
        return true;
    /* A reader such as `head` has had enough. */
    return errno == EPIPE || error_fail(error, "cannot write the report: %s", g_strerror(errno));
}

struct Sheet {
    ReportStyle style;
    GPtrArray *headings; /* for JSON, with their quotes and colons */
    size_t cell_count;
    GString *pending;
};

static bool is_plain(const char *text, const char *but)
{
    for (const char *at = text; *at; at++)
        if (*at < ' ' || *at > '~')
            return false;
    return !strpbrk(text, but);
}

char *sheet_json_string(const char *text)
{
    g_autofree char *printable = text_printable(text);
    json_object *string = json_object_new_string(printable);
    char *quoted = g_strdup(json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(string);
    return quoted;
}

static void flush(Sheet *sheet)
{
    fwrite(sheet->pending->str, 1, sheet->pending->len, sheet->style.stream);
    g_string_truncate(sheet->pending, 0);
}

static void start_cell(Sheet *sheet)
{
    const size_t column = sheet->cell_count % sheet->headings->len;
    if (sheet->style.format == REPORT_JSON) {
        g_string_append(sheet->pending, column ? ", " : sheet->cell_count ? ",\n{" : "\n{");
        g_string_append(sheet->pending, sheet->headings->pdata[column]);
    } else if (column > 0) {
        g_string_append_c(sheet->pending, sheet->style.delimiter);
    }
}

static void end_cell(Sheet *sheet)
{
    if (++sheet->cell_count % sheet->headings->len > 0)
        return;
    g_string_append_c(sheet->pending, sheet->style.format == REPORT_JSON ? '}' : '\n');
    if (sheet->pending->len > FLUSH_BYTES)
        flush(sheet);
}

static void append_csv_text(Sheet *sheet, const char *text)
{
    const bool formula = text[strspn(text, " ")] && strchr("=+-@", text[strspn(text, " ")]);
    /* A spreadsheet may split at a comma or a semicolon whatever the delimiter is. */
    const char quoted_for[] = {sheet->style.delimiter, '"', ',', ';', '\0'};
    if (!formula && is_plain(text, quoted_for)) {
        g_string_append(sheet->pending, text);
        return;
    }
    g_autofree char *printable = text_printable(text);
    g_autofree char *inert = g_strconcat(formula ? "'" : "", printable, NULL);
    const size_t length = strlen(inert), at = sheet->pending->len;
    if (strpbrk(inert, quoted_for)) {
        const size_t room = csv_write(NULL, 0, inert, length);
        csv_write(g_string_set_size(sheet->pending, at + room)->str + at, room, inert, length);
    } else {
        g_string_append(sheet->pending, inert);
    }
}

void sheet_text(Sheet *sheet, const char *text)
{
    start_cell(sheet);
    if (sheet->style.format == REPORT_CSV) {
        append_csv_text(sheet, text);
    } else if (is_plain(text, "\"\\")) {
        g_string_append_c(sheet->pending, '"');
        g_string_append(sheet->pending, text);
        g_string_append_c(sheet->pending, '"');
    } else {
        g_autofree char *quoted = sheet_json_string(text);
        g_string_append(sheet->pending, quoted);
    }
    end_cell(sheet);
}

/* printf would take most of a large report's time. */
static void append_digits(GString *text, uint64_t digits, int decimals, bool negative)
{
    char buffer[40], *const end = buffer + sizeof buffer, *at = end;
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    for (int place = 0; digits > 0 || place <= decimals; place++, digits /= 10) {
        if (place == decimals && place > 0)
            *--at = '.';
        *--at = (char)('0' + digits % 10);
    }
    if (negative)
        *--at = '-';
    g_string_append_len(text, at, end - at);
}

void sheet_number(Sheet *sheet, double number)
{
    start_cell(sheet);
    double digits = fabs(number);
    if (digits < 1e19) {
        int decimals = 0;
        for (; digits > 0 && digits < 1e5 && decimals < 24; decimals++)
            digits *= 10;
        append_digits(sheet->pending, (uint64_t)round(digits), decimals, number < 0 && digits >= 0.5);
    } else if (isfinite(number)) {
        g_string_append_printf(sheet->pending, "%.0f", number);
    } else if (sheet->style.format == REPORT_JSON) {
        g_string_append(sheet->pending, "null");
    }
    end_cell(sheet);
}

Sheet *sheet_new(const ReportStyle *style, const char *const *headings)
{
    Sheet *sheet = g_new(Sheet, 1);
    *sheet = (Sheet){*style, g_ptr_array_new_with_free_func(g_free), 0,
                     g_string_new(style->format == REPORT_JSON ? "[" : "")};
    for (const char *const *heading = headings; *heading; heading++) {
        g_autofree char *quoted = sheet_json_string(*heading);
        g_ptr_array_add(sheet->headings, g_strconcat(quoted, ": ", NULL));
    }
    for (const char *const *heading = headings; style->format == REPORT_CSV && *heading; heading++)
        sheet_text(sheet, *heading);
    return sheet;
}

void sheet_close(Sheet *sheet)
{
    if (sheet->style.format == REPORT_JSON)
        g_string_append(sheet->pending, "\n]\n");
    flush(sheet);
    g_ptr_array_unref(sheet->headings);
    g_string_free(sheet->pending, TRUE);
    g_free(sheet);
}
