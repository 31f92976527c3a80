#include "query/matching.h"

#include "base/memory.h"
#include "query/pairing.h"
#include "query/ranking.h"
#include "query/state.h"

/* The rows of both sides that have one key and no partner yet. */
typedef struct {
    uint64_t key;

    uint32_t counts[SIDE_COUNT];
    uint32_t first_a; /* position plus 1; the others follow through `next_a` */
} Claim;

typedef struct {
    const Row *row;
    PairingKey key;
    uint32_t partner; /* position plus 1 */
    uint32_t next_a;
} Suitor;

typedef struct {
    Suitor *suitors[SIDE_COUNT];
    size_t counts[SIDE_COUNT];
} Matching;

/* Equal lines of one function pair first with first. A method that was compiled several times has loops with
 * neither lines nor lasting addresses, which pair hottest with hottest. */
static uint64_t place_in_turn(const Query *query, const Row *row)
{
    if (!pairing_is_generated_loop(&row->key))
        return row->key.line;
    const Figure heat = query_total(query, row, 0);
    return UINT64_MAX - (heat.value > 0 ? (uint64_t)heat.value : 0);
}

static Suitor *list_suitors(Query *query, Rows rows)
{
    g_autofree Ranked *order = g_new(Ranked, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        order[i] = (Ranked){place_in_turn(query, rows.rows[i]), i};
    ranked_sort(order, rows.count);
    Suitor *suitors = g_new(Suitor, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        const Row *row = rows.rows[order[i].value];
        suitors[i] = (Suitor){.row = row, .key = pairing_key(query, &row->key)};
    }
    return suitors;
}

static Claim *claim_of(RowSet *claims, const Suitor *suitor, bool loose)
{
    return row_set_at(claims,
                      row_set_add(claims, &(Claim){.key = loose ? suitor->key.loose : suitor->key.strict}));
}

/* A loose key pairs rows only where it leaves no choice. */
static void match(const Matching *matching, bool loose)
{
    RowSet claims;
    row_set_init(&claims, sizeof(Claim), offsetof(Claim, counts));
    for (Side side = SIDE_A; side < SIDE_COUNT; side++) {
        for (uint32_t position = (uint32_t)matching->counts[side]; position > 0; position--) {
            Suitor *suitor = &matching->suitors[side][position - 1];
            if (suitor->partner)
                continue;
            Claim *claim = claim_of(&claims, suitor, loose);
            claim->counts[side]++;
            if (side == SIDE_A) {
                suitor->next_a = claim->first_a;
                claim->first_a = position;
            }
        }
    }
    for (uint32_t i = 0; i < matching->counts[SIDE_B]; i++) {
        Suitor *b = &matching->suitors[SIDE_B][i];
        Claim *claim = b->partner ? NULL : claim_of(&claims, b, loose);
        if (!claim || !claim->first_a || (loose && claim->counts[SIDE_A] + claim->counts[SIDE_B] > 2))
            continue;
        Suitor *a = &matching->suitors[SIDE_A][claim->first_a - 1];
        a->partner = i + 1;
        b->partner = claim->first_a;
        claim->first_a = a->next_a;
    }
    row_set_deinit(&claims);
}

static void add_pair(GArray *pairs, const Row *a, const Row *b)
{
    /* A live run B gains rows, so a pair is known by its row of A where it has one. */
    const RowKey *key = row_key(b ? b : a);
    const uint64_t identity = a ? a->key.identity | UINT64_C(1) << 63 : key->identity;
    g_array_append_vals(pairs, &(Pair){{a, b}, key, identity, (!a || a->only_calls) && (!b || b->only_calls)},
                        1);
}

GArray *matching_pair_rows(Query *const queries[SIDE_COUNT], const Rows rows[SIDE_COUNT])
{
    GArray *pairs = g_array_sized_new(FALSE, FALSE, sizeof(Pair), (guint)rows[SIDE_B].count);
    memory_with_huge_pages(pairs->data);
    if (rows[SIDE_A].count == 0) {
        for (size_t i = 0; i < rows[SIDE_B].count; i++)
            add_pair(pairs, NULL, rows[SIDE_B].rows[i]);
        return pairs;
    }
    g_autofree Suitor *a = list_suitors(queries[SIDE_A], rows[SIDE_A]);
    g_autofree Suitor *b = list_suitors(queries[SIDE_B], rows[SIDE_B]);
    const Matching matching = {{a, b}, {rows[SIDE_A].count, rows[SIDE_B].count}};
    match(&matching, false);
    match(&matching, true);
    for (size_t i = 0; i < rows[SIDE_B].count; i++)
        add_pair(pairs, b[i].partner ? a[b[i].partner - 1].row : NULL, b[i].row);
    for (size_t i = 0; i < rows[SIDE_A].count; i++)
        if (!a[i].partner)
            add_pair(pairs, a[i].row, NULL);
    return pairs;
}
