/* The list of generated code that a profiled runtime writes. */
#include "collect/perf_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static gboolean check_piece(gpointer key, G_GNUC_UNUSED gpointer value, gpointer last_end)
{
    const CodePiece *piece = key;
    g_assert_true(*(uint64_t *)last_end <= piece->start && piece->start < piece->end && *piece->name);
    *(uint64_t *)last_end = piece->end;
    return FALSE;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autoptr(GTree) pieces = code_pieces_new();
    FILE *map = fmemopen((void *)bytes, length, "r");
    perf_map_read(map, pieces);
    perf_map_read(map, pieces);
    fclose(map);
    g_tree_foreach(pieces, check_piece, &(uint64_t){0});
    return 0;
}
