/* Each line is a metric's definition, as --metric or the config file would give it. */
#include "output/format.h"
#include "support/synthetic.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static Profile *profile;
    if (!profile)
        profile = synthetic_random((SyntheticShape){.functions = 2, .stacks = 3, .samples = 8, .depth = 2});
    g_autofree char *text = g_strndup((const char *)bytes, length);
    g_auto(GStrv) metrics = g_strsplit(text, "\n", -1);
    g_autoptr(GError) error = NULL;
    g_autoptr(Query) query = query_new(profile, NULL, (const char *const *)metrics, &error);
    g_assert_true(!query != !error);
    for (size_t column = 0; query && column < query_column_count(query); column++) {
        const Figure figure = query_total(query, query_root(query), column);
        g_assert_true(!isinf(figure.value) && !(figure.error < 0));
        g_assert_true(*format_marked(query_column(query, column), figure.value).text);
        format_error(figure);
    }
    return 0;
}
