#include "collect/code_piece.h"

#include "base/sorted.h"

static int compare_starts(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer unused)
{
    return compare_keys(a, b);
}

static void piece_free(gpointer data)
{
    CodePiece *piece = data;
    g_free(piece->name);
    g_bytes_unref(piece->code);
    g_free(piece);
}

GTree *code_pieces_new(void)
{
    return g_tree_new_full(compare_starts, NULL, piece_free, NULL);
}

static CodePiece *last_starting_by(GTree *pieces, uint64_t address)
{
    GTreeNode *after = g_tree_upper_bound(pieces, &address);
    GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(pieces);
    return node ? g_tree_node_key(node) : NULL;
}

CodePiece *code_pieces_add(GTree *pieces, const CodePiece *piece)
{
    for (CodePiece *old; (old = last_starting_by(pieces, piece->end - 1)) && old->end > piece->start;)
        g_tree_remove(pieces, old);
    CodePiece *added = g_memdup2(piece, sizeof *piece);
    g_tree_insert(pieces, added, NULL);
    return added;
}

CodePiece *code_pieces_find(GTree *pieces, uint64_t address)
{
    CodePiece *piece = last_starting_by(pieces, address);
    return piece && address < piece->end ? piece : NULL;
}
