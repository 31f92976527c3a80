#include "output/format.h"

#include <stdio.h>

G_GNUC_PRINTF(1, 2) static Formatted print(const char *format, ...)
{
    Formatted formatted;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(formatted.text, sizeof formatted.text, format, arguments);
    va_end(arguments);
    return formatted;
}

/* Without printf's decimal point, which follows the locale. */
static Formatted print_fixed(double number, int decimals, const char *unit)
{
    const long long scale = llround(pow(10, decimals)), scaled = llround(fabs(number) * (double)scale);
    const char *sign = number < 0 && scaled > 0 ? "-" : "";
    if (decimals == 0)
        return print("%s%lld%s", sign, scaled, unit);
    return print("%s%lld.%0*lld%s", sign, scaled / scale, decimals, scaled % scale, unit);
}

static int decimals_for_three_digits(double number)
{
    return fabs(number) < 9.995 ? 2 : fabs(number) < 99.95 ? 1 : 0;
}

Formatted format_count(double count)
{
    static const char *const units[] = {"", "k", "M", "G", "T", "P", "E"};
    if (!isfinite(count))
        return print("-");
    size_t unit = 0;
    for (; fabs(count) >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        count /= 1000;
    if (fabs(count) >= 999.5)
        return print("%.0e", count * 1e18);
    return print_fixed(count, fabs(count) < 9.95 && (unit > 0 || (count != 0 && fabs(count) < 0.95)),
                       units[unit]);
}

Formatted format_duration(double ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    if (!isfinite(ns) || ns == 0)
        return format_count(ns);
    size_t unit = 0;
    for (; fabs(ns) >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        ns /= 1000;
    if (fabs(ns) >= 99999.5)
        return print("%ss", format_count(ns).text);
    return print_fixed(ns, unit > 0 ? decimals_for_three_digits(ns) : 0, units[unit]);
}

Formatted format_number(double number)
{
    const double size = fabs(number);
    if (!(size < 999.5) || size == 0)
        return format_count(number);
    if (size < 0.0005)
        return print(number > 0 ? "<0.001" : "-0.000");
    return print_fixed(number, size < 0.0995 ? 3 : decimals_for_three_digits(number), "");
}

Formatted format_share(double fraction)
{
    if (!isfinite(fraction))
        return print("-");
    return fabs(fraction) < 9.9995 ? print_fixed(100 * fraction, 1, "%")
                                   : print("%s%%", format_count(100 * fraction).text);
}

Formatted format_error(Figure figure)
{
    if (!figure_known(figure) || figure.value == 0 || figure.error == 0)
        return print("%s", "");
    const double percent = 100 * figure.error / fabs(figure.value);
    if (isnan(percent))
        return print("-");
    return percent >= 99.5 ? print(">99%%") : percent < 0.5 ? print("<1%%") : print_fixed(percent, 0, "%");
}

Formatted format_ratio(double ratio)
{
    if (!isfinite(ratio))
        return print("-");
    return fabs(ratio) < 999.5 ? print_fixed(ratio, decimals_for_three_digits(ratio), "x")
                               : print("%sx", format_count(ratio).text);
}

Formatted format_value(const Column *column, double value)
{
    if (column->kind == COLUMN_RATIO)
        return column->share ? format_share(value) : format_number(value);
    return column->kind == COLUMN_TIME ? format_duration(value) : format_count(value);
}

Formatted format_marked(const Column *column, double value)
{
    const bool marked = column->source == SOURCE_MODELLED && !isnan(value);
    return print("%s%s", marked ? "~" : "", format_value(column, value).text);
}

Formatted format_delta(const Column *column, double delta)
{
    const Formatted size = format_value(column, delta);
    return print("%s%s", delta > 0 ? "+" : "", size.text[0] == '<' ? "0.000" : size.text);
}

char *format_title(const Column *column)
{
    return g_strconcat(column->source == SOURCE_MODELLED ? "~" : "", column->title,
                       column->multiplexed ? "*" : "", NULL);
}

char *format_place(const char *file, uint32_t line)
{
    const char *slash = strrchr(file, '/');
    return line ? g_strdup_printf("%s:%u", slash ? slash + 1 : file, line) : g_strdup("-");
}

const char *format_presence(Side only_in)
{
    return only_in == SIDE_B ? "new" : only_in == SIDE_A ? "vanished" : "";
}

const char *format_verdict(const Change *change)
{
    return change->only_in == SIDE_COUNT ? verdict_name(change->verdict) : format_presence(change->only_in);
}

const char *format_source(EventSource source)
{
    static const char *const names[] = {
        [SOURCE_MEASURED] = "measured", [SOURCE_MODELLED] = "modelled", [SOURCE_IMPORTED] = "imported"};
    return names[source];
}

char *format_difference(const SummaryPair *pair)
{
    return pair->notable ? g_strdup_printf("%s differs: %s in A, %s in B", pair->label, pair->a, pair->b)
                         : NULL;
}
