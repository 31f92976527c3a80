/* A loop is a strongly connected part of the flow graph, and its header is the node by which a search from
 * the entry first reaches it. Its inner loops are those that remain without the header. */
#include "symbols/loops.h"

#include "base/sorted.h"

enum {
    DEEPEST_LOOP = 24
};

#define NO_NODE UINT32_MAX

/* One for each block, and a last one that stands for the unknown targets of indirect jumps. */
typedef struct {
    uint32_t start, last, end; /* offsets: of the block, its last instruction and what follows */
    uint32_t successors[2];
    uint32_t loop;
    uint32_t order, lowest, next_edge, parent; /* of Tarjan's search; order 0 is unvisited */
    uint8_t vectors;
    bool padding, reached, open;
} Node;

typedef struct {
    uint64_t address;
    uint32_t count;
    Node *nodes;
    GArray *cases; /* the nodes that nothing else leads to, and so indirect jumps do */
    GArray *open;  /* visited nodes whose part is not complete */
    GArray *loops;
    GArray *headers; /* for each loop, a node */
} Graph;

/* What is known of each byte of the code. */
typedef struct {
    Outline outline; /* of length 0 inside an instruction */
    bool starts_block;
} Byte;

static bool jumps(Outline outline)
{
    return outline.flow == FLOW_JUMP || outline.flow == FLOW_BRANCH;
}

static uint32_t target_of(const uint8_t *code, uint32_t at, Outline outline)
{
    return at + outline.length + (uint32_t)flow_distance(outline, code + at);
}

/* An upper bound on the number of blocks, or 0 if no jump leads backwards, as then there is no loop. */
static uint32_t mark_blocks(FlowDecoder *decoder, const uint8_t *code, uint32_t length, Byte *bytes)
{
    uint32_t count = 1;
    bool backwards = false;
    bytes[0].starts_block = true;
    for (uint32_t at = 0; at < length; at += bytes[at].outline.length) {
        const Outline outline = bytes[at].outline = flow_decode(decoder, code + at, length - at);
        if (!jumps(outline) && outline.flow != FLOW_END && !outline.padding)
            continue;
        bytes[at + outline.length].starts_block = true;
        count += 2;
        const uint32_t target = jumps(outline) ? target_of(code, at, outline) : length;
        if (target < length)
            bytes[target].starts_block = true;
        backwards |= target <= at || (jumps(outline) && !outline.distance_size);
    }
    return backwards ? count : 0;
}

static void make_nodes(Graph *graph, const Byte *bytes, uint32_t length, uint32_t *node_at)
{
    for (uint32_t at = 0; at < length; at += bytes[at].outline.length) {
        if (bytes[at].starts_block) {
            node_at[at] = graph->count;
            graph->nodes[graph->count++] = (Node){.start = at, .padding = bytes[at].outline.padding};
        }
        Node *node = &graph->nodes[graph->count - 1];
        node->last = at;
        node->end = at + bytes[at].outline.length;
        node->vectors = MAX(node->vectors, bytes[at].outline.vectors);
    }
}

static void link_nodes(Graph *graph, const uint8_t *code, const Byte *bytes, uint32_t length,
                       const uint32_t *node_at)
{
    for (uint32_t i = 0; i < graph->count; i++) {
        Node *node = &graph->nodes[i];
        const Outline last = bytes[node->last].outline;
        const uint32_t target = jumps(last) ? target_of(code, node->last, last) : length;
        node->successors[0] =
            last.flow != FLOW_JUMP && last.flow != FLOW_END && i + 1 < graph->count ? i + 1 : NO_NODE;
        node->successors[1] = jumps(last) && !last.distance_size                ? graph->count
                              : target < length && bytes[target].outline.length ? node_at[target]
                                                                                : NO_NODE;
        if (node->successors[1] != NO_NODE)
            graph->nodes[node->successors[1]].reached = true;
    }
    for (uint32_t i = 0; i < graph->count; i++) {
        if (i > 0 && !graph->nodes[i].reached) {
            if (graph->nodes[i].padding)
                continue;
            g_array_append_val(graph->cases, i);
        }
        if (graph->nodes[i].successors[0] != NO_NODE)
            graph->nodes[i + 1].reached = true;
    }
}

static bool next_successor(Graph *graph, uint32_t from, uint32_t *to)
{
    Node *node = &graph->nodes[from];
    if (node->next_edge == (from == graph->count ? graph->cases->len : 2))
        return false;
    const uint32_t edge = node->next_edge++;
    *to = from == graph->count ? g_array_index(graph->cases, uint32_t, edge) : node->successors[edge];
    return true;
}

/* Takes the part that `root` heads off the open nodes, and makes it a loop unless it is a lone node. */
static void close_part(Graph *graph, uint32_t root, uint32_t outer)
{
    const uint32_t *open = (const uint32_t *)graph->open->data;
    guint first = graph->open->len - 1;
    while (open[first] != root)
        first--;
    const bool loops =
        first + 1 < graph->open->len || (root < graph->count && graph->nodes[root].successors[1] == root);
    const uint32_t header = root < graph->count || !loops ? root : open[first + 1];
    for (guint i = first; i < graph->open->len; i++) {
        graph->nodes[open[i]].open = false;
        graph->nodes[open[i]].loop = loops ? graph->loops->len : outer;
    }
    if (loops) {
        g_array_append_vals(
            graph->loops,
            &(MachineLoop){.header = graph->address + graph->nodes[header].start, .outer = outer}, 1);
        g_array_append_val(graph->headers, header);
    }
    g_array_set_size(graph->open, first);
}

/* Searches from `start` through the nodes of the loop `outer`, never entering its header. */
static void search(Graph *graph, uint32_t start, uint32_t outer, uint32_t header, uint32_t *order)
{
    Node *nodes = graph->nodes;
    for (uint32_t at = NO_NODE, to = start;;) {
        if (to != NO_NODE && to != header && nodes[to].loop == outer && nodes[to].order == 0) {
            nodes[to].order = nodes[to].lowest = ++*order;
            nodes[to].parent = at;
            nodes[to].open = true;
            g_array_append_val(graph->open, to);
            at = to;
        } else if (to != NO_NODE && nodes[to].open) {
            nodes[at].lowest = MIN(nodes[at].lowest, nodes[to].order);
        }
        while (at != NO_NODE && !next_successor(graph, at, &to)) {
            const uint32_t parent = nodes[at].parent;
            if (nodes[at].lowest == nodes[at].order)
                close_part(graph, at, outer);
            else
                nodes[parent].lowest = MIN(nodes[parent].lowest, nodes[at].lowest);
            at = parent;
        }
        if (at == NO_NODE)
            return;
    }
}

/* Each round finds the loops of one more level. */
static void find_loops(Graph *graph)
{
    uint32_t order = 0;
    for (uint32_t i = 0; i <= graph->count; i++)
        search(graph, i, 0, NO_NODE, &order);
    for (uint32_t depth = 1, first = 1; depth < DEEPEST_LOOP && first < graph->loops->len; depth++) {
        for (uint32_t i = 0; i <= graph->count; i++)
            graph->nodes[i].order = graph->nodes[i].next_edge = 0;
        for (const uint32_t end = graph->loops->len; first < end; first++) {
            const uint32_t header = g_array_index(graph->headers, uint32_t, first);
            for (uint32_t to; next_successor(graph, header, &to);)
                search(graph, to, first, header, &order);
        }
    }
}

static void describe_loops(const Graph *graph, LoopNest *nest)
{
    MachineLoop *loops = (MachineLoop *)nest->loops->data;
    for (const Node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        if (!node->loop)
            continue;
        g_array_append_vals(
            nest->blocks, &(LoopBlock){graph->address + node->start, node->end - node->start, node->loop}, 1);
        loops[node->loop].vectors = MAX(loops[node->loop].vectors, node->vectors);
        for (uint32_t loop = node->loop; loop; loop = loops[loop].outer)
            if (node->successors[1] == g_array_index(graph->headers, uint32_t, loop) ||
                !loops[loop].last_branch)
                loops[loop].last_branch = graph->address + node->last;
    }
}

LoopNest *loop_nest_new(FlowDecoder *decoder, const void *code, size_t length, uint64_t address)
{
    LoopNest *nest = g_new(LoopNest, 1);
    nest->loops = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(MachineLoop)), 1);
    nest->blocks = g_array_new(FALSE, FALSE, sizeof(LoopBlock));
    const uint32_t size = length <= LOOPS_MOST_BYTES ? (uint32_t)length : 0;
    Byte *bytes = g_new0(Byte, size + 1);
    const uint32_t most_blocks = mark_blocks(decoder, code, size, bytes);
    if (most_blocks == 0) {
        g_free(bytes);
        return nest;
    }

    Node *nodes = g_new0(Node, most_blocks + 1);
    uint32_t *node_at = g_new(uint32_t, size);
    g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) headers = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(uint32_t)), 1);
    Graph graph = {address, 0, nodes, cases, open, nest->loops, headers};
    make_nodes(&graph, bytes, size, node_at);
    link_nodes(&graph, code, bytes, size, node_at);
    find_loops(&graph);
    describe_loops(&graph, nest);
    g_free(node_at);
    g_free(nodes);
    g_free(bytes);
    return nest;
}

void loop_nest_free(LoopNest *nest)
{
    if (!nest)
        return;
    g_array_unref(nest->loops);
    g_array_unref(nest->blocks);
    g_free(nest);
}

uint32_t loop_nest_find(const LoopNest *nest, uint64_t address)
{
    const LoopBlock *blocks = (const LoopBlock *)nest->blocks->data;
    const size_t after = count_up_to(blocks, nest->blocks->len, sizeof *blocks, address);
    return after > 0 && address - blocks[after - 1].start < blocks[after - 1].length ? blocks[after - 1].loop
                                                                                     : 0;
}

bool loop_nest_within(const LoopNest *nest, uint32_t inner, uint32_t loop)
{
    while (inner > loop)
        inner = loop_nest_at(nest, inner)->outer;
    return inner == loop;
}
