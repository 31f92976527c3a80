#include "replay/code_cache_x86.h"

#include "replay/translate_x86.h"

enum {
    PROBE_AREA_BYTES = 512 << 10,
    /* More than a pause can fill. */
    READY_BYTES = 3 << 20,
};

typedef struct {
    uint64_t address;
    Translation *translation;
} Known;

static CodeArea take_area(CodeArea *memory, size_t bytes)
{
    uint8_t *start = memory->next;
    memory->next += bytes;
    return (CodeArea){start, start, start + bytes};
}

static void empty_space(CodeSpace *space)
{
    space->hot.next = space->hot.start;
    space->cold.next = space->cold.start;
}

static void forget_all(CodeCache *cache)
{
    empty_space(&cache->space);
    row_set_clear(&cache->by_address);
    g_ptr_array_set_size(cache->checked, 0);
    for (size_t i = 0; i < JUMP_SLOT_COUNT; i++)
        cache->core->jumps[i] = (JumpSlot){0, cache->core->jump_missed};
}

void code_cache_init(CodeCache *cache, Core *core, Mirror *mirror, CodeArea memory)
{
    *cache = (CodeCache){
        .core = core, .mirror = mirror, .checked = g_ptr_array_new(), .probed = g_ptr_array_new()};
    cache->probe_space.hot = take_area(&memory, PROBE_AREA_BYTES);
    cache->probe_space.cold = take_area(&memory, PROBE_AREA_BYTES);
    cache->space.hot = take_area(&memory, (size_t)(memory.end - memory.next) / 3);
    cache->space.cold = take_area(&memory, (size_t)(memory.end - memory.next));
    row_set_init(&cache->by_address, sizeof(Known), offsetof(Known, translation));
    forget_all(cache);
}

void code_cache_deinit(CodeCache *cache)
{
    row_set_deinit(&cache->by_address);
    g_ptr_array_unref(cache->checked);
    g_ptr_array_unref(cache->probed);
}

static bool is_nearly_full(const CodeArea *area)
{
    return area->end - area->next < (area->end - area->start) / 16;
}

/* A first touch of memory can take a virtual machine milliseconds, which a pause cannot spare. */
static void fault_in(const CodeArea *area)
{
    for (volatile uint8_t *page = area->next; page < MIN(area->next + READY_BYTES, area->end);
         page += PAGE_BYTES)
        *page = 0;
}

void code_cache_make_room(CodeCache *cache)
{
    fault_in(&cache->space.hot);
    fault_in(&cache->space.cold);
}

void code_cache_prepare(CodeCache *cache, bool forget)
{
    if (forget || is_nearly_full(&cache->space.hot) || is_nearly_full(&cache->space.cold))
        forget_all(cache);
    for (guint i = 0; i < cache->checked->len; i++) {
        Translation *translation = cache->checked->pdata[i];
        translation_divert(translation, translation->recheck);
    }
    g_ptr_array_set_size(cache->checked, 0);
    cache->unrepeatable = false;
}

static void note_checked(CodeCache *cache, Translation *translation)
{
    g_ptr_array_add(cache->checked, translation);
    cache->unrepeatable |= translation->unrepeatable;
}

static const uint8_t *translate(CodeCache *cache, uint64_t address)
{
    uint8_t bytes[MOST_BLOCK_BYTES];
    const size_t available = mirror_read(cache->mirror, address, bytes, sizeof bytes);
    Translation *translation =
        available ? translate_block(cache->core, &cache->space, address, bytes, available) : NULL;
    if (!translation)
        return NULL;
    Known *known =
        row_set_at(&cache->by_address, row_set_add(&cache->by_address, &(Known){.address = address}));
    known->translation = translation;
    /* An instruction that was cut off by a missing page is worth another try, too. */
    const bool failed = translation->instruction && translation->instruction->length == 0;
    if (failed || translation->unrepeatable || !mirror_code_is_fixed(cache->mirror, address)) {
        translation->recheck = translate_exit(cache->core, &cache->space.cold,
                                              &(Exit){.kind = EXIT_RECHECK, .translation = translation});
        note_checked(cache, translation);
    }
    return translation->entry;
}

static Translation *find_known(const CodeCache *cache, uint64_t address)
{
    return ((const Known *)row_set_at(&cache->by_address, row_set_find(&cache->by_address, &address)))
        ->translation;
}

const uint8_t *code_cache_find(CodeCache *cache, uint64_t address)
{
    const Translation *translation = find_known(cache, address);
    return translation ? translation->entry : translate(cache, address);
}

const uint8_t *code_cache_recheck(CodeCache *cache, Translation *translation)
{
    const Block *block = &translation->block;
    uint8_t bytes[MOST_BLOCK_BYTES];
    if (mirror_read(cache->mirror, block->address, bytes, block->bytes) != block->bytes)
        return NULL;
    const bool failed = translation->instruction && translation->instruction->length == 0;
    if (!failed && memcmp(bytes, translation->original, block->bytes) == 0) {
        note_checked(cache, translation);
        translation_divert(translation, NULL);
        return translation->entry;
    }
    const uint8_t *entry = translate(cache, block->address);
    if (entry)
        translation_divert(translation, entry);
    return entry;
}

/* One that is diverted already has its probes, or has not run in this window. */
static bool runs_as_translated(const Translation *translation)
{
    return translation->block.kind != BLOCK_EMULATED && translation->entry[0] != 0xe9;
}

void code_cache_set_probes(CodeCache *cache, const Probe *probes, size_t count)
{
    for (size_t probe = 0; probe < count; probe++) {
        for (Gpr reg = 0; reg < GPR_COUNT; reg++)
            cache->core->probes[probe][reg] = probes[probe].registers.value[register_of(reg)];
        for (uint64_t offset = 0; offset < MOST_BLOCK_BYTES; offset++) {
            Translation *translation = find_known(cache, probes[probe].registers.value[REGISTER_IP] - offset);
            if (!translation || offset >= translation->block.bytes || !runs_as_translated(translation))
                continue;
            translation_divert(translation, translate_with_probes(cache->core, &cache->probe_space,
                                                                  translation, probes, count));
            g_ptr_array_add(cache->probed, translation);
        }
    }
}

void code_cache_clear_probes(CodeCache *cache)
{
    for (guint i = 0; i < cache->probed->len; i++)
        translation_divert(cache->probed->pdata[i], NULL);
    g_ptr_array_set_size(cache->probed, 0);
    empty_space(&cache->probe_space);
}
