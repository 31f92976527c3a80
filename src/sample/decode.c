#include "sample/decode.h"

#include <asm/perf_regs.h>
#include <glib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/bytes.h"
#include "base/text.h"

static const uint8_t perf_register[REGISTER_COUNT] = {
    PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,  PERF_REG_X86_BX,  PERF_REG_X86_SI,
    PERF_REG_X86_DI,  PERF_REG_X86_BP,  PERF_REG_X86_SP,  PERF_REG_X86_R8,  PERF_REG_X86_R9,
    PERF_REG_X86_R10, PERF_REG_X86_R11, PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14,
    PERF_REG_X86_R15, PERF_REG_X86_IP,
};

#define TRAILER_FIELDS                                                                               \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | \
     PERF_SAMPLE_IDENTIFIER)

uint64_t decode_register_mask(void)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        mask |= UINT64_C(1) << perf_register[i];
    return mask;
}

static size_t count_bits(uint64_t bits)
{
    return (size_t)__builtin_popcountll(bits);
}

static ByteReader read_body(const struct perf_event_header *header)
{
    const uint8_t *start = (const uint8_t *)header;
    const bool whole = header->size >= sizeof *header;
    return (ByteReader){start + sizeof *header, start + (whole ? header->size : sizeof *header), !whole};
}

static uint64_t take_word_if(ByteReader *reader, uint64_t present)
{
    return present ? bytes_number(reader, 8) : 0;
}

static pid_t take_pid(ByteReader *reader)
{
    return (pid_t)bytes_number(reader, 4);
}

static void take_thread(ByteReader *reader, Record *record)
{
    record->pid = take_pid(reader);
    record->tid = take_pid(reader);
}

static const char *take_string(ByteReader *reader)
{
    reader->overrun |= !memchr(reader->at, '\0', bytes_left(reader));
    return (const char *)reader->at;
}

/* Cuts off what sample_id_all appends to every record but a sample. */
static ByteReader split_trailer(const struct perf_event_attr *attr, ByteReader *body)
{
    const size_t bytes = attr->sample_id_all ? 8 * count_bits(attr->sample_type & TRAILER_FIELDS) : 0;
    const uint8_t *end = body->end;
    if (bytes > (size_t)(end - body->at))
        body->overrun = true;
    else
        body->end -= bytes;
    return (ByteReader){body->end, end, false};
}

uint64_t decode_event_id(const struct perf_event_attr *attr, const struct perf_event_header *header)
{
    const uint64_t type = attr->sample_type;
    ByteReader reader = read_body(header);
    uint64_t before;
    if (header->type == PERF_RECORD_SAMPLE) {
        before = type & PERF_SAMPLE_IDENTIFIER
                     ? 0
                     : PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    } else {
        reader = split_trailer(attr, &reader);
        before = type & PERF_SAMPLE_IDENTIFIER ? TRAILER_FIELDS & ~PERF_SAMPLE_IDENTIFIER
                                               : PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    }
    bytes_take(&reader, count_bits(type & before), 8);
    return take_word_if(&reader, type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID));
}

static void skip_counter_values(ByteReader *reader, uint64_t format)
{
    const uint64_t members = format & PERF_FORMAT_GROUP ? bytes_number(reader, 8) : 1;
    bytes_take(reader, count_bits(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)),
               8);
    bytes_take(reader, members, 8 * (1 + count_bits(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST))));
}

static void take_registers(ByteReader *reader, uint64_t mask, UserState *user)
{
    const uint64_t abi = bytes_number(reader, 8);
    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    const uint8_t *values = bytes_take(reader, count_bits(mask), 8);
    if (!values || abi != PERF_SAMPLE_REGS_ABI_64)
        return;
    for (size_t i = 0; i < REGISTER_COUNT; i++) {
        const uint64_t bit = UINT64_C(1) << perf_register[i];
        if (mask & bit)
            memcpy(&user->registers.value[i], values + 8 * count_bits(mask & (bit - 1)), 8);
    }
    user->present = (mask >> PERF_REG_X86_IP & 1) && (mask >> PERF_REG_X86_SP & 1);
}

static void take_stack(ByteReader *reader, UserState *user)
{
    const uint64_t reserved = bytes_number(reader, 8);
    user->stack = bytes_take(reader, reserved, 1);
    user->stack_bytes = take_word_if(reader, reserved);
    reader->overrun |= user->stack_bytes > reserved;
}

static void take_sample(ByteReader *reader, const struct perf_event_attr *attr, Record *record,
                        DecodeScratch *scratch)
{
    const uint64_t type = attr->sample_type;
    SampleRecord *sample = &record->sample;
    take_word_if(reader, type & PERF_SAMPLE_IDENTIFIER);
    sample->ip = take_word_if(reader, type & PERF_SAMPLE_IP);
    if (type & PERF_SAMPLE_TID)
        take_thread(reader, record);
    record->time_ns = take_word_if(reader, type & PERF_SAMPLE_TIME);
    sample->data_address = take_word_if(reader, type & PERF_SAMPLE_ADDR);
    bytes_take(reader, count_bits(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)), 8);
    sample->period = type & PERF_SAMPLE_PERIOD ? bytes_number(reader, 8)
                     : attr->freq              ? 1
                                               : attr->sample_period;
    scratch->counter_values = type & PERF_SAMPLE_READ ? (const void *)reader->at : NULL;
    if (type & PERF_SAMPLE_READ)
        skip_counter_values(reader, attr->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN) {
        sample->chain_length = bytes_number(reader, 8);
        sample->chain = bytes_take(reader, sample->chain_length, 8);
    }
    if (type & PERF_SAMPLE_RAW) /* padded so that, with its size, it fills whole words */
        bytes_take(reader, (bytes_number(reader, 4) + 4 + 7) / 8 * 8 - 4, 1);
    if (type & PERF_SAMPLE_BRANCH_STACK) {
        scratch->branch_count = bytes_number(reader, 8);
        take_word_if(reader, attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
        scratch->branches = bytes_take(reader, scratch->branch_count, sizeof(struct perf_branch_entry));
    }
    if (type & PERF_SAMPLE_REGS_USER)
        take_registers(reader, attr->sample_regs_user, &sample->user);
    if (type & PERF_SAMPLE_STACK_USER)
        take_stack(reader, &sample->user);
    take_word_if(reader, type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT));
    scratch->data_source = take_word_if(reader, type & PERF_SAMPLE_DATA_SRC);
}

static void take_file_identity(ByteReader *reader, uint16_t misc, MappingRecord *mapping,
                               DecodeScratch *scratch)
{
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        const size_t length = bytes_number(reader, 4) & 0xff;
        const uint8_t *id = bytes_take(reader, 20, 1);
        g_autofree char *text = text_hexadecimal(id, id ? MIN(length, 20) : 0);
        g_strlcpy(scratch->build_id, text, sizeof scratch->build_id);
        mapping->build_id = *text ? scratch->build_id : NULL;
    } else {
        const unsigned major = (unsigned)bytes_number(reader, 4);
        mapping->device = makedev(major, (unsigned)bytes_number(reader, 4));
        mapping->inode = bytes_number(reader, 8);
        bytes_number(reader, 8);
    }
}

static void take_mapping(ByteReader *reader, const struct perf_event_header *header, Record *record,
                         DecodeScratch *scratch)
{
    MappingRecord *mapping = &record->mapping;
    take_thread(reader, record);
    mapping->start = bytes_number(reader, 8);
    mapping->length = bytes_number(reader, 8);
    mapping->file_offset = bytes_number(reader, 8);
    mapping->executable = !(header->misc & PERF_RECORD_MISC_MMAP_DATA);
    if (header->type == PERF_RECORD_MMAP2) {
        take_file_identity(reader, header->misc, mapping, scratch);
        bytes_take(reader, 2, 4); /* protection and flags */
    }
    mapping->path = take_string(reader);
}

static bool take_side_record(ByteReader *reader, const struct perf_event_header *header, Record *record,
                             DecodeScratch *scratch)
{
    switch (header->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        record->kind = RECORD_MAPPING;
        take_mapping(reader, header, record, scratch);
        return true;
    case PERF_RECORD_COMM:
        record->kind = header->misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_NAME;
        take_thread(reader, record);
        record->name = take_string(reader);
        return true;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        record->kind = header->type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT;
        record->pid = take_pid(reader);
        record->parent.pid = take_pid(reader);
        record->tid = take_pid(reader);
        record->parent.tid = take_pid(reader);
        return true;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        record->kind = RECORD_LOST;
        take_word_if(reader, header->type == PERF_RECORD_LOST);
        record->lost = bytes_number(reader, 8);
        return true;
    case PERF_RECORD_THROTTLE:
        record->kind = RECORD_THROTTLE;
        return true;
    default:
        return false;
    }
}

bool decode_record(const struct perf_event_attr *attr, const struct perf_event_header *header, Record *record,
                   DecodeScratch *scratch)
{
    ByteReader reader = read_body(header);
    memset(record, 0, sizeof *record);
    if (header->type == PERF_RECORD_SAMPLE) {
        const unsigned mode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
        record->kind = RECORD_SAMPLE;
        record->sample.in_kernel = mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_GUEST_KERNEL;
        take_sample(&reader, attr, record, scratch);
        return !reader.overrun;
    }
    ByteReader trailer = split_trailer(attr, &reader);
    if (attr->sample_type & PERF_SAMPLE_TID)
        take_thread(&trailer, record);
    record->time_ns = take_word_if(&trailer, attr->sample_type & PERF_SAMPLE_TIME);
    return take_side_record(&reader, header, record, scratch) && !reader.overrun;
}
