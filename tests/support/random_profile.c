#include "support/random_profile.h"

#include <zlib.h>

#include "session/format.h"

static uint64_t random_value(Profile *profile, GRand *random, TableKind table, const FieldSchema *field)
{
    if (field->refers_to == REFERS_TO_STRING) {
        g_autofree char *text = g_strdup_printf("text %u", g_rand_int(random) % 50);
        return profile_intern(profile, text);
    }
    if (field_may_refer_ahead(table, field))
        return 0;
    if (field->refers_to != REFERS_TO_NOTHING)
        return (uint32_t)g_rand_int_range(random, field->required,
                                          (gint32)profile_end(profile, field->refers_to));
    const uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    if (table == TABLE_RUNS && field->offset == offsetof(Run, serial))
        return bits;
    return field->limit ? bits % field->limit : bits >> g_rand_int(random) % 64;
}

void random_profile_grow(Profile *profile, GRand *random, uint32_t rows)
{
    const WindowId first_window = profile_end(profile, TABLE_WINDOWS);
    for (TableKind table = 0; table < TABLE_COUNT; table++) {
        const TableSchema *schema = &profile_schema[table];
        for (uint32_t i = 0; i < rows; i++) {
            g_autofree void *row = g_malloc0(schema->row_size);
            for (const FieldSchema *field = schema->fields; field->name; field++)
                field_set(field, row, random_value(profile, random, table, field));
            if (i % 4 == 3)
                memcpy(row, row_set_at(&profile->tables[table], 1 + i % (profile_end(profile, table) - 1)),
                       schema->key_size);
            if (table == TABLE_WINDOW_COUNTS)
                ((WindowCount *)row)->window = first_window + i / 3;
            profile_put(profile, table, row);
        }
    }
}

static uint64_t row_digest(const Profile *profile, TableKind table, uint64_t id)
{
    if (id == 0 || table == REFERS_TO_NOTHING)
        return id;
    if (table == REFERS_TO_STRING) {
        const ProfileString *string = profile_bytes(profile, (StringId)id);
        return crc32_z(0, (const Bytef *)string->text, string->length);
    }
    uint64_t digest = table + 1;
    const void *row = row_set_at(&profile->tables[table], (uint32_t)id);
    for (const FieldSchema *field = profile_schema[table].fields; field->name; field++) {
        digest += row_digest(profile, field->refers_to, field_get(field, row));
        digest = (digest ^ digest >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return digest;
}

uint64_t profile_digest(const Profile *profile)
{
    uint64_t digest = 0;
    for (TableKind table = 0; table < TABLE_COUNT; table++)
        for (uint32_t id = 1; id < profile_end(profile, table); id++)
            digest += row_digest(profile, table, id);
    return digest;
}
