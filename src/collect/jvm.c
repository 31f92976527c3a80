#include "collect/jvm.h"
#include "base/proc.h"

#include <string.h>

enum {
    MOST_ENTRIES = 8192,
    MOST_HEAPS = 8,
    MOST_BLOB_BYTES = 16 << 20,
    MOST_FRAME_WORDS = 1 << 16,
    FREE_SEGMENT = 0xff,
};

/* Offsets of fields, addresses of static ones, and sizes of types. */
typedef enum {
    HEAPS,
    ARRAY_LENGTH,
    ARRAY_DATA,
    HEAP_MEMORY,
    HEAP_SEGMENT_MAP,
    HEAP_SEGMENT_BITS,
    SPACE_LOW,
    SPACE_HIGH,
    BLOCK_SIZE,
    BLOCK_USED,
    BLOB_NAME,
    BLOB_FRAME_WORDS,
    BLOB_FRAME_COMPLETE,
    BLOB_CODE_BEGIN,
    BLOB_CODE_END,
    COMPILED_METHOD,
    COMPILED_ID,
    COMPILED_ENTRY,
    METHOD_CONSTANT_PART,
    METHOD_POOL,
    METHOD_NAME_INDEX,
    METHOD_SIGNATURE_INDEX,
    POOL_SIZE,
    POOL_CLASS,
    CLASS_NAME,
    SYMBOL_LENGTH,
    SYMBOL_BODY,
    LAYOUT_COUNT,
} LayoutItem;

static const char *const layout_names[LAYOUT_COUNT] = {
    [HEAPS] = "CodeCache._heaps",
    [ARRAY_LENGTH] = "GrowableArrayBase._len",
    [ARRAY_DATA] = "GrowableArray<int>._data",
    [HEAP_MEMORY] = "CodeHeap._memory",
    [HEAP_SEGMENT_MAP] = "CodeHeap._segmap",
    [HEAP_SEGMENT_BITS] = "CodeHeap._log2_segment_size",
    [SPACE_LOW] = "VirtualSpace._low",
    [SPACE_HIGH] = "VirtualSpace._high",
    [BLOCK_SIZE] = "HeapBlock",
    [BLOCK_USED] = "HeapBlock::Header._used",
    [BLOB_NAME] = "CodeBlob._name",
    [BLOB_FRAME_WORDS] = "CodeBlob._frame_size",
    [BLOB_FRAME_COMPLETE] = "CodeBlob._frame_complete_offset",
    [BLOB_CODE_BEGIN] = "CodeBlob._code_begin",
    [BLOB_CODE_END] = "CodeBlob._code_end",
    [COMPILED_METHOD] = "CompiledMethod._method",
    [COMPILED_ID] = "nmethod._compile_id",
    [COMPILED_ENTRY] = "nmethod._verified_entry_point",
    [METHOD_CONSTANT_PART] = "Method._constMethod",
    [METHOD_POOL] = "ConstMethod._constants",
    [METHOD_NAME_INDEX] = "ConstMethod._name_index",
    [METHOD_SIGNATURE_INDEX] = "ConstMethod._signature_index",
    [POOL_SIZE] = "ConstantPool",
    [POOL_CLASS] = "ConstantPool._pool_holder",
    [CLASS_NAME] = "Klass._name",
    [SYMBOL_LENGTH] = "Symbol._length",
    [SYMBOL_BODY] = "Symbol._body",
};

struct Jvm {
    pid_t pid;
    uint64_t layout[LAYOUT_COUNT];
    GHashTable *methods; /* from address to name or NULL */
};

/* 0 if unreadable, and so is all that is reached through it. */
static uint64_t read_number(const Jvm *jvm, uint64_t address, size_t size)
{
    uint64_t value = 0;
    return proc_read_memory(jvm->pid, address, &value, size) == size ? value : 0;
}

static uint64_t read_field(const Jvm *jvm, uint64_t object, LayoutItem field, size_t size)
{
    return object ? read_number(jvm, object + jvm->layout[field], size) : 0;
}

static uint64_t read_pointer(const Jvm *jvm, uint64_t object, LayoutItem field)
{
    return read_field(jvm, object, field, sizeof(uint64_t));
}

static char *read_text(const Jvm *jvm, uint64_t address, size_t most)
{
    char *text = g_malloc0(most + 1);
    proc_read_memory(jvm->pid, address, text, most);
    return text;
}

typedef struct {
    const Jvm *jvm;
    const Binary *library;
    uint64_t bias;
    GHashTable *values; /* by TYPE or TYPE.FIELD */
} LayoutReader;

static uint64_t read_export(const LayoutReader *reader, const char *table, const char *suffix)
{
    g_autofree char *name = g_strconcat("gHotSpotVM", table, suffix, NULL);
    const uint64_t address = binary_exported(reader->library, name);
    return address ? read_number(reader->jvm, reader->bias + address, sizeof(uint64_t)) : 0;
}

static char *read_entry_text(const LayoutReader *reader, uint64_t address)
{
    return read_text(reader->jvm, read_number(reader->jvm, address, sizeof(uint64_t)), 64);
}

/* `table` is Struct or Type. A static field has an address, and any other entry an offset or a size. */
static void read_table(const LayoutReader *reader, const char *table, const char *value_column)
{
    const uint64_t stride = read_export(reader, table, "EntryArrayStride");
    const uint64_t type_at = read_export(reader, table, "EntryTypeNameOffset");
    const uint64_t field_at = read_export(reader, table, "EntryFieldNameOffset");
    const uint64_t address_at = read_export(reader, table, "EntryAddressOffset");
    const uint64_t value_at = read_export(reader, table, value_column);
    uint64_t entry = read_export(reader, table, "s");
    for (int i = 0; entry && i < MOST_ENTRIES; i++, entry += stride) {
        g_autofree char *type = read_entry_text(reader, entry + type_at);
        if (!*type)
            return;
        g_autofree char *field = field_at ? read_entry_text(reader, entry + field_at) : NULL;
        const uint64_t address =
            address_at ? read_number(reader->jvm, entry + address_at, sizeof address) : 0;
        const uint64_t value = address ? address : read_number(reader->jvm, entry + value_at, sizeof value);
        g_hash_table_insert(reader->values, g_strjoin(".", type, field, NULL), (gpointer)value);
    }
}

Jvm *jvm_open(pid_t pid, const Binary *library, uint64_t bias)
{
    Jvm jvm = {.pid = pid};
    g_autoptr(GHashTable) values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const LayoutReader reader = {&jvm, library, bias, values};
    read_table(&reader, "Struct", "EntryOffsetOffset");
    read_table(&reader, "Type", "EntrySizeOffset");
    for (LayoutItem item = 0; item < LAYOUT_COUNT; item++) {
        gpointer value;
        if (!g_hash_table_lookup_extended(values, layout_names[item], NULL, &value))
            return NULL;
        jvm.layout[item] = (uint64_t)value;
    }
    jvm.methods = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return g_memdup2(&jvm, sizeof jvm);
}

void jvm_free(Jvm *jvm)
{
    if (!jvm)
        return;
    g_hash_table_unref(jvm->methods);
    g_free(jvm);
}

static char *read_symbol(const Jvm *jvm, uint64_t symbol)
{
    return read_text(jvm, symbol + jvm->layout[SYMBOL_BODY],
                     read_field(jvm, symbol, SYMBOL_LENGTH, sizeof(uint16_t)));
}

static char *read_pool_symbol(const Jvm *jvm, uint64_t pool, uint64_t constant_part, LayoutItem index)
{
    const uint64_t slot = read_field(jvm, constant_part, index, sizeof(uint16_t));
    return read_symbol(jvm, read_pointer(jvm, pool + slot * sizeof(uint64_t), POOL_SIZE));
}

/* (I[Ljava/lang/String;)V gives (int, String[]). False if it is no signature. */
static bool append_parameters(GString *name, const char *signature)
{
    static const char codes[] = "BCDFIJSZ";
    static const char *const types[] = {"byte", "char", "double", "float", "int", "long", "short", "boolean"};
    if (*signature != '(')
        return false;
    g_string_append_c(name, '(');
    for (const char *at = signature + 1; *at != ')'; at++) {
        g_string_append(name, at > signature + 1 ? ", " : "");
        size_t dimensions = strspn(at, "[");
        at += dimensions;
        const char *end = *at == 'L' ? strchr(at, ';') : NULL, *code = *at ? strchr(codes, *at) : NULL;
        if (end) {
            const char *slash = g_strrstr_len(at, end - at, "/"), *start = (slash ? slash : at) + 1;
            g_string_append_len(name, start, end - start);
            at = end;
        } else if (code) {
            g_string_append(name, types[code - codes]);
        } else {
            return false;
        }
        while (dimensions-- > 0)
            g_string_append(name, "[]");
    }
    g_string_append_c(name, ')');
    return true;
}

/* Hidden classes carry an address, and those of lambdas a serial number. Neither is the same in the next run.
 */
static void drop_run_details(char *class_name)
{
    char *address = strstr(class_name, "+0x"), *lambda = strstr(class_name, "$$Lambda$");
    if (address)
        *address = '\0';
    if (lambda)
        lambda[strlen("$$Lambda")] = '\0';
}

static char *read_method_name(const Jvm *jvm, uint64_t method)
{
    const uint64_t constant_part = read_pointer(jvm, method, METHOD_CONSTANT_PART);
    const uint64_t pool = read_pointer(jvm, constant_part, METHOD_POOL);
    g_autofree char *class_name =
        read_symbol(jvm, read_pointer(jvm, read_pointer(jvm, pool, POOL_CLASS), CLASS_NAME));
    if (!*class_name)
        return NULL;
    g_autofree char *own_name = read_pool_symbol(jvm, pool, constant_part, METHOD_NAME_INDEX);
    g_autofree char *signature = read_pool_symbol(jvm, pool, constant_part, METHOD_SIGNATURE_INDEX);
    drop_run_details(class_name);
    GString *name = g_string_new(g_strdelimit(class_name, "/", '.'));
    g_string_append_printf(name, ".%s", own_name);
    const bool sound = *own_name && append_parameters(name, signature);
    return g_string_free(name, !sound);
}

const char *jvm_method_name(Jvm *jvm, uint64_t method)
{
    gpointer name;
    if (!g_hash_table_lookup_extended(jvm->methods, (gpointer)method, NULL, &name)) {
        name = read_method_name(jvm, method);
        g_hash_table_insert(jvm->methods, (gpointer)method, name);
    }
    return name;
}

/* Each byte of a heap's map says how many segments to go back towards the start of the block. */
static uint64_t blob_in_heap(const Jvm *jvm, uint64_t heap, uint64_t address)
{
    const uint64_t memory = heap + jvm->layout[HEAP_MEMORY], low = read_pointer(jvm, memory, SPACE_LOW);
    if (address < low || address >= read_pointer(jvm, memory, SPACE_HIGH))
        return 0;
    const uint64_t bits = read_field(jvm, heap, HEAP_SEGMENT_BITS, sizeof(uint32_t)) % 32;
    const uint64_t map = read_pointer(jvm, heap + jvm->layout[HEAP_SEGMENT_MAP], SPACE_LOW);
    uint64_t segment = (address - low) >> bits;
    for (uint64_t back, steps = 0; (back = read_number(jvm, map + segment, 1)) > 0; segment -= back)
        if (back == FREE_SEGMENT || back > segment || ++steps > MOST_ENTRIES)
            return 0;
    const uint64_t block = low + (segment << bits);
    return read_field(jvm, block, BLOCK_USED, 1) ? block + jvm->layout[BLOCK_SIZE] : 0;
}

static uint64_t find_blob(const Jvm *jvm, uint64_t address)
{
    const uint64_t heaps = read_number(jvm, jvm->layout[HEAPS], sizeof heaps),
                   data = read_pointer(jvm, heaps, ARRAY_DATA);
    const uint64_t count = read_field(jvm, heaps, ARRAY_LENGTH, sizeof(uint32_t));
    uint64_t blob = 0;
    for (uint64_t i = 0; !blob && i < MIN(count, MOST_HEAPS); i++)
        blob = blob_in_heap(jvm, read_number(jvm, data + i * sizeof data, sizeof data), address);
    return blob;
}

bool jvm_read_piece(Jvm *jvm, uint64_t address, CodePiece *piece)
{
    const uint64_t blob = find_blob(jvm, address);
    *piece = (CodePiece){.start = read_pointer(jvm, blob, BLOB_CODE_BEGIN),
                         .end = read_pointer(jvm, blob, BLOB_CODE_END)};
    if (address < piece->start || address >= piece->end || piece->end - piece->start > MOST_BLOB_BYTES)
        return false;
    g_autofree char *kind = read_text(jvm, read_pointer(jvm, blob, BLOB_NAME), 64);
    piece->entry = piece->start;
    if (g_str_has_suffix(kind, "nmethod")) {
        piece->name = read_method_name(jvm, read_pointer(jvm, blob, COMPILED_METHOD));
        piece->header = blob;
        piece->signature = read_field(jvm, blob, COMPILED_ID, sizeof(uint32_t));
        piece->entry = CLAMP(read_pointer(jvm, blob, COMPILED_ENTRY), piece->start, piece->end);
    }
    if (!piece->name)
        piece->name = g_strdup_printf("[%s]", kind);
    const uint64_t words = read_field(jvm, blob, BLOB_FRAME_WORDS, sizeof(uint32_t));
    const uint64_t prologue = read_field(jvm, blob, BLOB_FRAME_COMPLETE, sizeof(uint16_t));
    piece->prologue_end = piece->start + (prologue == UINT16_MAX ? 0 : prologue);
    if (words > 0 && words < MOST_FRAME_WORDS) {
        piece->kind = PIECE_FIXED_FRAME;
        piece->frame_bytes = (uint32_t)(words * sizeof(uint64_t));
    } else if (strcmp(kind, "Interpreter") == 0) {
        piece->kind = PIECE_INTERPRETER;
    }
    return true;
}

bool jvm_piece_replaced(const Jvm *jvm, const CodePiece *piece)
{
    const uint64_t id = read_field(jvm, piece->header, COMPILED_ID, sizeof(uint32_t));
    return id != 0 && id != piece->signature;
}
