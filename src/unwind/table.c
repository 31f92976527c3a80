/* libunwind is shown an imaginary process. Its memory holds the module's frame sections, and each of its
 * registers and stack words holds a tag that says where the value came from. After one step, the tags in
 * the caller's registers spell out the rule. */
#include "unwind/table.h"

#include <glib.h>
#include <libunwind.h>
#include <string.h>

#include "base/row_set.h"
#include "base/sorted.h"

/* libunwind exports this for remote unwinders, but declares it in no public header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int, void *);

#define TAG_UNIT (UINT64_C(1) << 48)
#define FIRST_TAG (16 * TAG_UNIT)
#define DEBUG_FRAME_ADDRESS TAG_UNIT
#define SEARCH_TABLE_ADDRESS (2 * TAG_UNIT)

enum {
    READ_LIMIT = 1 << 22, /* ends a loop in a damaged expression */
    MOST_KNOWN_ADDRESSES = 3 << 15,
};

typedef struct {
    uint64_t start;
    uint64_t address;              /* of the frame description */
    uint32_t first_row, row_count; /* 0 until it has been run */
} Entry;

/* A stretch of a function over which libunwind's state stays the same. */
typedef struct {
    uint64_t start;
    uint32_t length, state;
} Row;

typedef struct {
    uint64_t address;

    uint32_t rule;
    uint32_t unused;
} KnownAddress;

struct UnwindTable {
    UnwindSection eh_frame, debug_frame;
    GArray *entries; /* of Entry, by start */
    GArray *rows;
    RowSet states; /* their size is libunwind's secret until the first arrives */
    RowSet addresses, rules;
    unw_addr_space_t space;

    /* The imaginary process. */
    uint64_t ip, description;
    unsigned reads;
    UnwindRule rule;
};

static uint64_t tag_of(unsigned base)
{
    return FIRST_TAG + base * TAG_UNIT;
}

static bool add_step(UnwindRule *rule, uint64_t tagged, bool load, Register target)
{
    const uint64_t base = (tagged - FIRST_TAG + TAG_UNIT / 2) / TAG_UNIT;
    if (base >= RULE_RESULTS + rule->step_count || rule->step_count == RULE_MOST_STEPS)
        return false;
    const int64_t offset = (int64_t)(tagged - tag_of((unsigned)base));
    if (offset != (int32_t)offset)
        return false;
    RuleStep *step = &rule->steps[rule->step_count++];
    step->offset = (int32_t)offset;
    step->base = (uint8_t)base;
    step->target = (uint8_t)target;
    step->load = load;
    return true;
}

/* libunwind reads aligned words, which may stick out at either end. */
static inline bool read_section(const UnwindSection *section, uint64_t address, unw_word_t *word)
{
    const uint64_t offset = address - section->address;
    if (offset < section->size && section->size - offset >= sizeof *word) {
        memcpy(word, section->bytes + offset, sizeof *word);
        return true;
    }
    bool touched = false;
    *word = 0;
    for (unsigned i = 0; i < sizeof *word; i++) {
        if (offset + i < section->size) {
            *word |= (unw_word_t)section->bytes[offset + i] << 8 * i;
            touched = true;
        }
    }
    return touched;
}

static int access_memory(G_GNUC_UNUSED unw_addr_space_t space, unw_word_t address, unw_word_t *word,
                         int write, void *argument)
{
    UnwindTable *table = argument;
    if (write || ++table->reads > READ_LIMIT)
        return -UNW_EINVAL;
    if (address >= FIRST_TAG - TAG_UNIT / 2) {
        *word = tag_of(RULE_RESULTS + table->rule.step_count);
        return add_step(&table->rule, address, true, REGISTER_COUNT) ? 0 : -UNW_EINVAL;
    }
    /* Zeros serve for the rest: the search table's one entry, and pointers to personality routines. */
    if (!read_section(&table->eh_frame, address, word))
        read_section(&table->debug_frame, address, word);
    return 0;
}

static int access_register(G_GNUC_UNUSED unw_addr_space_t space, unw_regnum_t number, unw_word_t *word,
                           int write, void *argument)
{
    if (write || number < 0 || number >= REGISTER_COUNT)
        return -UNW_EBADREG;
    *word = number == REGISTER_IP ? ((const UnwindTable *)argument)->ip : tag_of((unsigned)number);
    return 0;
}

/* Offers a search table whose only entry is the chosen description. */
static int find_procedure(unw_addr_space_t space, G_GNUC_UNUSED unw_word_t ip, unw_proc_info_t *procedure,
                          int need_rules, void *argument)
{
    const UnwindTable *table = argument;
    unw_dyn_info_t search = {
        .start_ip = table->ip,
        .end_ip = table->ip + 1,
        .format = UNW_INFO_FORMAT_IP_OFFSET,
        .u.rti = {.segbase = table->description, .table_len = 1, .table_data = SEARCH_TABLE_ADDRESS},
    };
    return search_unwind_table(space, table->ip, &search, procedure, need_rules, argument);
}

static void release_procedure(G_GNUC_UNUSED unw_addr_space_t space, G_GNUC_UNUSED unw_proc_info_t *procedure,
                              G_GNUC_UNUSED void *argument)
{
}

// NOLINTNEXTLINE(readability-non-const-parameter): libunwind fixes the type
static int find_registered_code(G_GNUC_UNUSED unw_addr_space_t space, G_GNUC_UNUSED unw_word_t *list,
                                G_GNUC_UNUSED void *argument)
{
    return -UNW_ENOINFO;
}

/* The extent is filled in even when it does not cover the address, and empty if unreadable. */
static unw_proc_info_t describe(UnwindTable *table, uint64_t description, uint64_t address)
{
    unw_proc_info_t procedure = {0};
    table->ip = address;
    table->description = description;
    table->reads = 0;
    find_procedure(table->space, address, &procedure, false, table);
    return procedure;
}

static uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* The length of the record at this offset, with its length field; 0 at the end. */
static size_t record_length(const UnwindSection *section, size_t at)
{
    const size_t length = at + 8 <= section->size ? word_at(section->bytes + at) : 0;
    return length >= 4 && length <= section->size - at - 4 ? length + 4 : 0;
}

/* Version 4 of a common entry has two more bytes after its augmentation string, which libunwind does not
 * expect. */
static void downgrade_common_entry(uint8_t *version, size_t length)
{
    if (length < 4 || memcmp(version, "\4", 2) != 0)
        return;
    *version = 3;
    memmove(version + 2, version + 4, length - 4);
    memset(version + length - 2, 0, 2);
}

/* The two formats differ in little but how a description points to its common entry. */
static UnwindSection as_eh_frame(UnwindSection debug_frame)
{
    uint8_t *bytes = g_memdup2(debug_frame.bytes, debug_frame.size);
    for (size_t at = 0, length; (length = record_length(&debug_frame, at)); at += length) {
        const uint32_t common = word_at(bytes + at + 4);
        const uint32_t distance = common == UINT32_MAX ? 0 : (uint32_t)at + 4 - common;
        memcpy(bytes + at + 4, &distance, sizeof distance);
        if (distance == 0)
            downgrade_common_entry(bytes + at + 8, length - 8);
    }
    return (UnwindSection){bytes, debug_frame.size, DEBUG_FRAME_ADDRESS};
}

static void index_section(UnwindTable *table, const UnwindSection *section)
{
    for (size_t at = 0, length; (length = record_length(section, at)); at += length) {
        if (word_at(section->bytes + at + 4) == 0)
            continue;
        const Entry entry = {.start = describe(table, section->address + at, 0).start_ip,
                             .address = section->address + at};
        if (entry.start != 0)
            g_array_append_val(table->entries, entry);
    }
}

/* The linker's sorted index, in the one encoding that linkers use. */
static bool copy_index(UnwindTable *table, const UnwindSection *header)
{
    if (header->size < 12 || memcmp(header->bytes, "\x01\x1b\x03\x3b", 4) != 0)
        return false;
    g_array_set_size(table->entries, (guint)MIN(word_at(header->bytes + 8), (header->size - 12) / 8));
    for (guint i = 0; i < table->entries->len; i++) {
        const uint8_t *pair = header->bytes + 12 + (size_t)i * 8;
        g_array_index(table->entries, Entry, i) =
            (Entry){.start = header->address + (uint64_t)(int32_t)word_at(pair),
                    .address = header->address + (uint64_t)(int32_t)word_at(pair + 4)};
    }
    return true;
}

UnwindTable *unwind_table_new(UnwindSection eh_frame, UnwindSection eh_frame_hdr, UnwindSection debug_frame)
{
    unw_accessors_t accessors = {
        .find_proc_info = find_procedure,
        .put_unwind_info = release_procedure,
        .get_dyn_info_list_addr = find_registered_code,
        .access_mem = access_memory,
        .access_reg = access_register,
    };
    UnwindTable *table = g_new0(UnwindTable, 1);
    table->eh_frame = eh_frame;
    table->debug_frame = as_eh_frame(debug_frame);
    table->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    table->rows = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Row)), 1);
    row_set_init(&table->addresses, sizeof(KnownAddress), sizeof(uint64_t));
    row_set_init(&table->rules, sizeof(UnwindRule), sizeof(UnwindRule));
    table->space = unw_create_addr_space(&accessors, 0);
    unw_set_caching_policy(table->space, UNW_CACHE_NONE);

    const bool indexed = copy_index(table, &eh_frame_hdr);
    if (!indexed)
        index_section(table, &table->eh_frame);
    index_section(table, &table->debug_frame);
    if (!indexed || debug_frame.size > 0)
        g_array_sort(table->entries, compare_keys);
    return table;
}

void unwind_table_free(UnwindTable *table)
{
    if (!table)
        return;
    unw_destroy_addr_space(table->space);
    row_set_deinit(&table->addresses);
    row_set_deinit(&table->rules);
    row_set_deinit(&table->states);
    g_array_unref(table->rows);
    g_array_unref(table->entries);
    g_free((void *)table->debug_frame.bytes);
    g_free(table);
}

static Entry *entry_before(const UnwindTable *table, uint64_t address)
{
    const size_t after = count_up_to(table->entries->data, table->entries->len, sizeof(Entry), address);
    return after > 0 ? &g_array_index(table->entries, Entry, after - 1) : NULL;
}

bool unwind_table_function(UnwindTable *table, uint64_t address, uint64_t *start, uint64_t *end)
{
    const Entry *entry = entry_before(table, address);
    if (!entry)
        return false;
    const unw_proc_info_t procedure = describe(table, entry->address, address);
    *start = procedure.start_ip;
    *end = procedure.end_ip;
    return *start <= address && address < *end;
}

static bool set_register(UnwindRule *rule, Register target, uint64_t tagged)
{
    for (unsigned i = 0; i < rule->step_count; i++) {
        if (tagged == tag_of(RULE_RESULTS + i) && rule->steps[i].target == REGISTER_COUNT) {
            rule->steps[i].target = (uint8_t)target;
            return true;
        }
    }
    return add_step(rule, tagged, false, target);
}

/* Only a signal's frame has both the stack pointer and the instruction pointer saved on the stack. */
static bool restores_context(const UnwindRule *rule)
{
    unsigned saved = 0;
    for (const RuleStep *step = rule->steps; step < rule->steps + rule->step_count; step++)
        saved += step->load && step->base == REGISTER_SP &&
                 (step->target == REGISTER_SP || step->target == REGISTER_IP);
    return saved == 2;
}

static int add_row(void *argument, void *state, size_t state_size, unw_word_t start, unw_word_t end)
{
    UnwindTable *table = argument;
    if (!table->states.rows)
        row_set_init(&table->states, state_size, state_size);
    if (end > start)
        g_array_append_vals(
            table->rows,
            &(Row){start, (uint32_t)MIN(end - start, UINT32_MAX), row_set_add(&table->states, state)}, 1);
    return 0;
}

/* Runs a function's whole description at once, since each run costs libunwind several system calls. */
static const Row *find_row(UnwindTable *table, uint64_t address)
{
    Entry *entry = entry_before(table, address);
    if (!entry)
        return NULL;
    if (!entry->first_row) {
        const unw_proc_info_t procedure = describe(table, entry->address, entry->start);
        unw_cursor_t cursor;
        entry->first_row = table->rows->len;
        table->ip = procedure.start_ip + (procedure.end_ip - procedure.start_ip > 1);
        if (unw_init_remote(&cursor, table->space, table) == 0)
            unw_reg_states_iterate(&cursor, add_row, table);
        entry->row_count = table->rows->len - entry->first_row;
    }
    const Row *rows = &g_array_index(table->rows, Row, entry->first_row);
    const size_t after = count_up_to(rows, entry->row_count, sizeof *rows, address);
    return after > 0 && address - rows[after - 1].start < rows[after - 1].length ? &rows[after - 1] : NULL;
}

static RuleKind work_out_rule(UnwindTable *table, uint64_t address)
{
    const Row *row = find_row(table, address);
    unw_cursor_t cursor;
    unw_word_t return_address;
    table->ip = address;
    table->reads = 0;
    memset(&table->rule, 0, sizeof table->rule);
    if (!row || unw_init_remote(&cursor, table->space, table) < 0 ||
        unw_apply_reg_state(&cursor, row_set_at(&table->states, row->state)) < 0 ||
        unw_get_reg(&cursor, UNW_REG_IP, &return_address) < 0)
        return RULE_NONE;
    if (return_address == 0)
        return RULE_ROOT;
    for (Register target = 0; target < REGISTER_COUNT; target++) {
        unw_word_t value;
        const bool known = unw_get_reg(&cursor, (unw_regnum_t)target, &value) == 0 &&
                           (value == tag_of(target) || set_register(&table->rule, target, value));
        if (!known && (target == REGISTER_SP || target == REGISTER_IP))
            return RULE_NONE;
    }
    return restores_context(&table->rule) ? RULE_SIGNAL : RULE_CALL;
}

const UnwindRule *unwind_table_rule(UnwindTable *table, uint64_t address)
{
    uint32_t known = row_set_find(&table->addresses, &address);
    if (!known) {
        if (table->addresses.count >= MOST_KNOWN_ADDRESSES - 1)
            row_set_clear(&table->addresses);
        table->rule.kind = work_out_rule(table, address);
        known = row_set_add(&table->addresses,
                            &(KnownAddress){address, row_set_add(&table->rules, &table->rule), 0});
    }
    return row_set_at(&table->rules, ((const KnownAddress *)row_set_at(&table->addresses, known))->rule);
}
