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

static void rank_by_text(Ranked *items, const Pair **pairs, size_t count, SortOrder order)
{
    g_autofree const char **texts = g_new(const char *, count);
    for (size_t i = 0; i < count; i++) {
        texts[i] = order.key == SORT_NAME ? pairs[i]->key->name : pairs[i]->key->module;
        items[i].value = i;
    }
    sort_by_text(items, count, texts, order.inverted, 0);
}

static void rank_by_figure(const Comparison *comparison, Ranked *items, const Pair **pairs, size_t count,
                           SortOrder order)
{
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * LOOK_AHEAD < count) {
            __builtin_prefetch(pairs[i + 2 * LOOK_AHEAD]);
            __builtin_prefetch(pairs[i + LOOK_AHEAD]->rows[SIDE_A]);
            __builtin_prefetch(pairs[i + LOOK_AHEAD]->rows[SIDE_B]);
        }
        const double value = sort_value(comparison, pairs[i], order);
        items[i] = (Ranked){rank_descending(order.inverted ? -value : value), i};
    }
    ranked_sort(items, count);
}

void comparison_sort(const Comparison *comparison, const Pair **pairs, size_t count, SortOrder order)
{
    if (count < 2)
        return;
    if (order.key == SORT_VERDICT)
        comparison_sort(comparison, pairs, count,
                        (SortOrder){SORT_DELTA, order.column, order.total, order.inverted});
    g_autofree Ranked *items = g_new(Ranked, count);
    if (order.key == SORT_NAME || order.key == SORT_MODULE)
        rank_by_text(items, pairs, count, order);
    else
        rank_by_figure(comparison, items, pairs, count, order);
    for (size_t i = 0; i < count; i++)
        items[i].key = (uintptr_t)pairs[items[i].value];
    for (size_t i = 0; i < count; i++)
        pairs[i] = (const Pair *)items[i].key;
}
