/* A loop is a strongly connected part of the flow graph, and its header is the node by which a search from
 * the entry first reaches it. Its inner loops are those that remain without the header. */
#include "symbols/loops.h"

#include "base/sorted.h"

enum {
    DEEPEST_LOOP = 24
};

#define NO_NODE UINT32_MAX

/* One for each instruction, and a last one that stands for the unknown targets of indirect jumps. */
typedef struct {
    uint32_t successors[2];
    uint32_t loop;
    uint32_t order, lowest, next_edge, parent; /* of Tarjan's search; order 0 is unvisited */
    bool reached, open;
} Node;

typedef struct {
    const Instruction *instructions;
    uint32_t count;
    Node *nodes;
    GArray *cases; /* the nodes that nothing else leads to, and so indirect jumps do */
    GArray *open;  /* visited nodes whose part is not complete */
    GArray *loops;
} Graph;

static uint32_t node_at(const Graph *graph, uint64_t address)
{
    const Instruction *found =
        bsearch(&address, graph->instructions, graph->count, sizeof *found, compare_keys);
    return found ? (uint32_t)(found - graph->instructions) : NO_NODE;
}

/* False if no edge leads backwards, as then there is no loop. */
static bool link_nodes(Graph *graph)
{
    bool backwards = false;
    for (uint32_t i = 0; i < graph->count; i++) {
        const Instruction *instruction = &graph->instructions[i];
        uint32_t *successors = graph->nodes[i].successors;
        const bool goes_on =
            instruction->flow != FLOW_JUMP && instruction->flow != FLOW_END && i + 1 < graph->count;
        successors[0] = goes_on ? i + 1 : NO_NODE;
        successors[1] = NO_NODE;
        if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH) {
            successors[1] = instruction->target ? node_at(graph, instruction->target) : graph->count;
            backwards |= successors[1] <= i || successors[1] == graph->count;
            if (successors[1] != NO_NODE)
                graph->nodes[successors[1]].reached = true;
        }
    }
    for (uint32_t i = 0; i < graph->count; i++) {
        if (i > 0 && !graph->nodes[i].reached) {
            if (graph->instructions[i].padding)
                continue;
            g_array_append_val(graph->cases, i);
        }
        if (graph->nodes[i].successors[0] != NO_NODE)
            graph->nodes[i + 1].reached = true;
    }
    return backwards;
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
    if (loops)
        g_array_append_vals(graph->loops,
                            &(MachineLoop){.header = graph->instructions[header].address, .outer = outer}, 1);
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
            const uint32_t header = node_at(graph, g_array_index(graph->loops, MachineLoop, first).header);
            for (uint32_t to; next_successor(graph, header, &to);)
                search(graph, to, first, header, &order);
        }
    }
}

static void describe_loops(const Graph *graph, LoopNest *nest)
{
    for (uint32_t i = 0; i < graph->count; i++) {
        const Instruction *instruction = &graph->instructions[i];
        const uint32_t innermost = graph->nodes[i].loop;
        g_array_append_vals(nest->instructions, &(LoopedInstruction){instruction->address, innermost}, 1);
        MachineLoop *loops = (MachineLoop *)nest->loops->data;
        loops[innermost].vectors = MAX(loops[innermost].vectors, instruction->vectors);
        for (uint32_t loop = innermost; loop; loop = loops[loop].outer)
            if (instruction->target == loops[loop].header || !loops[loop].last_branch)
                loops[loop].last_branch = instruction->address;
    }
}

LoopNest *loop_nest_new(const void *code, size_t length, uint64_t address)
{
    LoopNest *nest = g_new(LoopNest, 1);
    nest->loops = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(MachineLoop)), 1);
    nest->instructions = g_array_new(FALSE, FALSE, sizeof(LoopedInstruction));
    g_autoptr(GArray) instructions = disassemble_flow(code, length <= LOOPS_MOST_BYTES ? length : 0, address);
    g_autofree Node *nodes = g_new0(Node, instructions->len + 1);
    g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    Graph graph = {
        (const Instruction *)instructions->data, instructions->len, nodes, cases, open, nest->loops};
    if (link_nodes(&graph))
        find_loops(&graph);
    if (nest->loops->len > 1)
        describe_loops(&graph, nest);
    return nest;
}

void loop_nest_free(LoopNest *nest)
{
    if (!nest)
        return;
    g_array_unref(nest->loops);
    g_array_unref(nest->instructions);
    g_free(nest);
}

uint32_t loop_nest_find(const LoopNest *nest, uint64_t address)
{
    const LoopedInstruction *instructions = (const LoopedInstruction *)nest->instructions->data;
    const size_t after = count_up_to(instructions, nest->instructions->len, sizeof *instructions, address);
    return after > 0 ? instructions[after - 1].loop : 0;
}

bool loop_nest_within(const LoopNest *nest, uint32_t inner, uint32_t loop)
{
    while (inner > loop)
        inner = loop_nest_at(nest, inner)->outer;
    return inner == loop;
}
