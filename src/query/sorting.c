/* The order of pairs. */
#include "query/compare.h"
#include "query/ranking.h"

#define SORTED_LETTER_LIMIT 4096
#define LOOK_AHEAD ((size_t)8)

static double sort_value(const Comparison *comparison, const Pair *pair, SortOrder order)
{
    if (order.key == SORT_VERDICT) {
        const Verdict verdict = comparison_change(comparison, pair, order.column, order.total).verdict;
        return verdict == VERDICT_NONE ? NAN : (double)verdict;
    }
    const Side first = order.key == SORT_A ? SIDE_A : SIDE_B;
    const double value = comparison_value(comparison, pair, first, order.column, order.total);
    if (order.key == SORT_A || order.key == SORT_B)
        return value;
    const double a = comparison_value(comparison, pair, SIDE_A, order.column, order.total);
    return order.key == SORT_DELTA ? fabs(value - a) : value / a;
}

/* Each item's value is a position in `texts`. Sorts by the next eight letters, which it takes off the texts,
 * and then again within each group that those leave tied. */
static void sort_by_text(Ranked *items, size_t count, const char **texts, bool inverted, size_t taken)
{
    for (size_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count)
            __builtin_prefetch(texts[items[i + LOOK_AHEAD].value]);
        const char *text = texts[items[i].value];
        uint64_t letters = 0;
        for (size_t at = 0; at < sizeof letters; at++, text += *text != '\0')
            letters = letters << 8 | (uint8_t)(*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text);
        items[i].key = inverted ? ~letters : letters;
        texts[items[i].value] = text;
    }
    ranked_sort(items, count);
    for (size_t first = 0, end = 0; taken < SORTED_LETTER_LIMIT && first < count; first = end) {
        while (end < count && items[end].key == items[first].key)
            end++;
        const bool ended = (uint8_t)items[first].key == (inverted ? UINT8_MAX : 0);
        if (end - first > 1 && !ended)
            sort_by_text(items + first, end - first, texts, inverted, taken + sizeof(uint64_t));
    }
}

static void rank_by_text(Ranked *items, Pairs pairs, SortOrder order)
{
    g_autofree const char **texts = g_new(const char *, pairs.count);
    for (size_t i = 0; i < pairs.count; i++)
        texts[i] = order.key == SORT_NAME ? pairs.stored[i].key->name : pairs.stored[i].key->module;
    sort_by_text(items, pairs.count, texts, order.inverted, 0);
}

static void rank_by_figure(const Comparison *comparison, Ranked *items, Pairs pairs, SortOrder order)
{
    g_autofree uint64_t *keys = g_new(uint64_t, pairs.count);
    for (size_t i = 0; i < pairs.count; i++) {
        for (Side side = SIDE_A; side < SIDE_COUNT && i + LOOK_AHEAD < pairs.count; side++)
            __builtin_prefetch(pairs.stored[i + LOOK_AHEAD].rows[side]);
        const double value = sort_value(comparison, &pairs.stored[i], order);
        keys[i] = rank_descending(order.inverted ? -value : value);
    }
    for (size_t i = 0; i < pairs.count; i++)
        items[i].key = keys[items[i].value];
    ranked_sort(items, pairs.count);
}

void comparison_sort(const Comparison *comparison, Pairs pairs, SortOrder order, const Pair **sorted)
{
    /* Each value is a position among the stored pairs. */
    g_autofree Ranked *items = g_new(Ranked, pairs.count);
    for (size_t i = 0; i < pairs.count; i++)
        items[i].value = (uint64_t)(pairs.pairs[i] - pairs.stored);
    if (pairs.count > 1 && order.key == SORT_VERDICT)
        rank_by_figure(comparison, items, pairs,
                       (SortOrder){SORT_DELTA, order.column, order.total, order.inverted});
    if (order.key == SORT_NAME || order.key == SORT_MODULE)
        rank_by_text(items, pairs, order);
    else if (pairs.count > 1)
        rank_by_figure(comparison, items, pairs, order);
    for (size_t i = 0; i < pairs.count; i++)
        sorted[i] = &pairs.stored[items[i].value];
}

GPtrArray *comparison_sorted_children(Comparison *comparison, const Pair *pair, Grouping grouping,
                                      SortOrder order)
{
    const Pairs children = comparison_children(comparison, pair, grouping);
    GPtrArray *sorted = g_ptr_array_new();
    g_ptr_array_set_size(sorted, (gint)children.count);
    comparison_sort(comparison, children, order, (const Pair **)sorted->pdata);
    return sorted;
}
