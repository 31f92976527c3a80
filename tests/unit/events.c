/* Names, and the attributes that they lead to, on made-up machines. */
#include "support/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/plan_events.h"
#include "events/pfm.h"

enum {
    ATOM_TYPE = 10,
    IBS_TYPE = 11,
};

#define DEVICES "sys/bus/event_source/devices/"

static char *folder;

static void put(const char *root, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(root, name, NULL), *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, 0700);
    assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static Machine *make_machine(const char *vendor, unsigned family, unsigned model, const char *pmus)
{
    g_autofree char *root = g_strdup_printf("%s/%u-%u-%s", folder, family, model, pmus);
    g_autofree char *info = g_strdup_printf("processor\t: 0\nvendor_id\t: %s\ncpu family\t: %u\nmodel\t\t: "
                                            "%u\nmodel name\t: Test\nstepping\t: 1\n\n",
                                            vendor, family, model);
    put(root, "proc/cpuinfo", info);
    put(root, "sys/devices/system/cpu/online", "0-5\n");
    if (strstr(pmus, "hybrid")) {
        put(root, DEVICES "cpu_core/type", "4\n");
        put(root, DEVICES "cpu_core/cpus", "0-1\n");
        put(root, DEVICES "cpu_atom/type", "10\n");
        put(root, DEVICES "cpu_atom/cpus", "2-5\n");
    }
    if (strstr(pmus, "cpu")) {
        put(root, DEVICES "cpu/type", "4\n");
        put(root, DEVICES "cpu/format/event", *vendor == 'A' ? "config:0-7,32-35\n" : "config:0-7\n");
        put(root, DEVICES "cpu/format/umask", "config:8-15\n");
        put(root, DEVICES "cpu/format/edge", "config:18\n");
        put(root, DEVICES "cpu/format/inv", "config:23\n");
        put(root, DEVICES "cpu/format/cmask", "config:24-31\n");
        put(root, DEVICES "cpu/format/ldlat", "config1:0-15\n");
        put(root, DEVICES "cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n");
    }
    if (strstr(pmus, "ibs")) {
        put(root, DEVICES "ibs_op/type", "11\n");
        put(root, DEVICES "ibs_op/format/cnt_ctl", "config:19\n");
    }
    return machine_read(root);
}

static Machine *intel(unsigned model, const char *pmus)
{
    return make_machine("GenuineIntel", 6, model, pmus);
}

static int most_precise;

static int open_anything(struct perf_event_attr *attr, G_GNUC_UNUSED pid_t pid, G_GNUC_UNUSED int cpu)
{
    errno = EOPNOTSUPP;
    return attr->precise_ip > most_precise ? -1 : open("/dev/null", O_RDONLY | O_CLOEXEC);
}

/* Takes the machine over. */
static Plan *make_plan(Machine *machine, const RecordOptions *options)
{
    Plan *plan = g_new(Plan, 1);
    *plan = (Plan){.options = options,
                   .machine = machine,
                   .target = TARGET_LAUNCHED,
                   .frequency = 999,
                   .stacks = !options->no_stacks};
    assert_true(plan_choose_events(plan, open_anything, NULL));
    return plan;
}

static GArray *channels_of(const Plan *plan, SampledEvent events[16])
{
    for (guint i = 0; i < plan->events->len; i++)
        events[i] = g_array_index(plan->events, PlannedEvent, i).sampled;
    return channels_plan(
        &(SamplingPlan){events, plan->events->len, .target = plan->target, .stacks = plan->stacks},
        plan->stacks ? STACK_BYTES_USUAL : 0);
}

/* The one that starts switched on. */
static Channel *find_channel(GArray *channels, const char *name, uint32_t type)
{
    for (Channel *channel = (Channel *)channels->data; channel < (Channel *)channels->data + channels->len;
         channel++)
        if (channel->event && g_str_equal(channel->event->counter.name, name) &&
            channel->attr.enable_on_exec && channel->attr.type == type)
            return channel;
    fail_msg("no channel of type %u for %s", type, name);
    abort();
}

static Encoding encoding_of(const Machine *machine, const char *name)
{
    Counter counter;
    g_autoptr(GError) error = NULL;
    if (!counter_resolve(&counter, machine, name, &error))
        fail_msg("%s", error->message);
    return counter.encodings[0];
}

static void assert_refused(const Machine *machine, const char *name, const char *words)
{
    Counter counter;
    g_autoptr(GError) error = NULL;
    assert_false(counter_resolve(&counter, machine, name, &error));
    if (!strstr(error->message, words))
        fail_msg("no '%s' in: %s", words, error->message);
}

TEST(every_form_of_name_encodes)
{
    g_autoptr(Machine) skylake = intel(0x5e, "cpu");
    const char *const same[] = {"l2-miss",
                                "L2-Miss",
                                "MEM_LOAD_RETIRED.L2_MISS",
                                "mem_load_retired:l2_miss",
                                "skl::MEM_LOAD_RETIRED:L2_MISS",
                                "r10d1",
                                "cpu/event=0xd1,umask=0x10/",
                                "cpu/config=0x10d1/u",
                                "cpu/l2-miss/",
                                "l2-miss:upp"};
    for (size_t i = 0; i < G_N_ELEMENTS(same); i++)
        assert_int_equal(encoding_of(skylake, same[i]).config, 0x10d1);
    assert_int_equal(encoding_of(skylake, "uops_issued.any:c=1:i:e").config, 0x184010e);
    assert_int_equal(encoding_of(skylake, "cpu/event=0xe,umask=1,cmask=1,inv,edge/").config, 0x184010e);
    assert_int_equal(encoding_of(skylake, "cpu/mem-loads,ldlat=30/").config1, 30);
    assert_int_equal(encoding_of(skylake, "L1-dcache-load-misses").type, PERF_TYPE_HW_CACHE);
    assert_true(encoding_of(skylake, "MEM_LOAD_RETIRED.FB_HIT").data_address);

    g_autoptr(Machine) ryzen = make_machine("AuthenticAMD", 25, 0x61, "cpu");
    assert_int_equal(encoding_of(ryzen, "l2-miss").config, 0xde43);
    assert_int_equal(encoding_of(ryzen, "ls_dmnd_fills_from_sys.dram_io_far").config, 0x4043);
    assert_int_equal(encoding_of(ryzen, "RETIRED_INSTRUCTIONS").config, 0xc0);
    assert_int_equal(encoding_of(ryzen, "cpu/event=0x18e,umask=0x18/").config, 0x10000188e);
}

TEST(refusals_say_what_to_do)
{
    g_autoptr(Machine) skylake = intel(0x5e, "cpu"), hidden = intel(0x5e, "none");
    g_autoptr(Machine) zen = make_machine("AuthenticAMD", 25, 1, "cpu");
    assert_refused(skylake, "MEM_LOAD_RETIRD.L2_MISS", "did you mean MEM_LOAD_RETIRED.L2_MISS");
    assert_refused(skylake, "L2_RQSTS.IFETCH_MISS", "L2_RQSTS.CODE_RD_MISS");
    assert_refused(skylake, "nhm::L2_RQSTS:LD_MISS", "Skylake has no event");
    assert_refused(skylake, "r10d1:c=256", "cannot apply");
    assert_refused(skylake, "cpu/umask=0x100/", "does not fit");
    assert_refused(zen, "stall-l2", "Zen 3 has no event");
    assert_refused(hidden, "mem_load_retired.l2_miss", "modelled counterpart is -e l2-miss");
    assert_refused(hidden, "L1D_CACHE_LD.I_STATE", "modelled counterpart is -e l1d-miss");
}

TEST(any_text_resolves_or_gets_an_error)
{
    static const char *const pieces[] = {"cpu",  "/",     ":",       "::",   ",",    "=", ".", "|",
                                         "r",    "0x",    "10",      "c",    "u",    "p", "e", "ibs",
                                         "name", "event", "l2-miss", "time", "\xff", ""};
    g_autoptr(Machine) machine = make_machine("AuthenticAMD", 26, 2, "cpu,ibs");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 400; round++) {
        g_autoptr(GString) name = g_string_new(NULL);
        for (int count = g_rand_int_range(random, 0, 7); count > 0; count--)
            g_string_append(name, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        Counter counter;
        g_autoptr(GError) error = NULL;
        const bool resolved = counter_resolve(&counter, machine, name->str, &error);
        assert_int_equal(resolved, error == NULL);
    }
}

TEST(the_table_agrees_with_libpfm)
{
    unsigned compared = 0;
    for (const Core *core = cpu_table; core->names; core++) {
        g_autoptr(GPtrArray) events = core_events(core);
        assert_non_null(core_portable_event(core, "l2-miss"));
        for (guint i = 0; i < events->len; i++) {
            const CpuEvent *event = events->pdata[i];
            PfmEvent theirs;
            assert_true(!*event->portable || concept_named(event->portable));
            /* On Haswell, Intel and Linux say 0xc424 where libpfm4 says 0x4424. */
            if (!pfm_find(core->pfm, event->vendor, &theirs) ||
                (theirs.config == 0x4424 && event->config == 0xc424))
                continue;
            if (theirs.config != event->config)
                fail_msg("%s on %s is %#jx in libpfm4", event->vendor, core_name(core),
                         (uintmax_t)theirs.config);
            compared++;
        }
    }
    assert_true(compared > 300);
}

TEST(a_hybrid_counts_on_both_types_of_core)
{
    g_autoptr(Plan) plan = make_plan(intel(0x97, "hybrid"), &(RecordOptions){.engines = ENGINE_AUTO});
    SampledEvent events[16];
    g_autoptr(GArray) channels = channels_of(plan, events);
    assert_int_equal(plan->engines, ENGINE_PMU);
    const Channel *large = find_channel(channels, "llc-miss", PERF_TYPE_RAW);
    const Channel *small = find_channel(channels, "llc-miss", ATOM_TYPE);
    assert_int_equal(large->attr.config, 0x20d1);
    assert_int_equal(small->attr.config, 0x80d1);
    assert_true(large->attr.sample_type & small->attr.sample_type & PERF_SAMPLE_ADDR);
    assert_true(large->attr.exclude_kernel && large->attr.inherit);
    for (int cpu = 0; cpu < 6; cpu++) {
        assert_int_equal(pmu_counts_on(large->pmu, cpu), cpu < 2);
        assert_int_equal(pmu_counts_on(small->pmu, cpu), cpu >= 2);
    }
    const Counter *instructions = &find_channel(channels, "instructions", PERF_TYPE_HARDWARE)->event->counter;
    assert_int_equal(instructions->encodings[0].config,
                     (uint64_t)PERF_TYPE_RAW << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    assert_int_equal(instructions->encodings[1].config,
                     (uint64_t)ATOM_TYPE << 32 | PERF_COUNT_HW_INSTRUCTIONS);
}

TEST(precision_steps_down_until_it_opens)
{
    g_autoptr(Plan) plan = make_plan(intel(0x3c, "cpu"), &(RecordOptions){.engines = ENGINE_AUTO});
    SampledEvent events[16];
    g_autoptr(GArray) channels = channels_of(plan, events);
    Channel *channel = find_channel(channels, "l2-miss", PERF_TYPE_RAW);
    for (most_precise = 3; most_precise >= 0; most_precise--) {
        assert_int_equal(close(channel_open(channel, 0, 0, open_anything)), 0);
        assert_int_equal(channel->attr.precise_ip, most_precise);
    }
    most_precise = 0;
}

TEST(an_unknown_cpu_gets_generic_events_and_replay)
{
    g_autoptr(Plan) plan = make_plan(intel(0xfe, "cpu"), &(RecordOptions){.engines = ENGINE_AUTO});
    SampledEvent events[16];
    g_autoptr(GArray) channels = channels_of(plan, events);
    assert_int_equal(plan->engines, ENGINE_PMU | ENGINE_REPLAY);
    assert_int_equal(find_channel(channels, "l1d-miss", PERF_TYPE_HW_CACHE)->attr.config, 0x10000);
    g_autoptr(Plan) hidden = make_plan(intel(0x5e, "none"), &(RecordOptions){.engines = ENGINE_AUTO});
    assert_int_equal(hidden->engines, ENGINE_REPLAY);
    assert_int_equal(hidden->events->len, 1);
}

TEST(one_event_without_stacks_opens_nothing_else)
{
    const RecordOptions options = {.engines = ENGINE_AUTO,
                                   .events = (char *[]){(char[]){"l1i-miss"}, NULL},
                                   .sample_after = 2000,
                                   .no_stacks = true};
    g_autoptr(Plan) plan = make_plan(intel(0x5e, "cpu"), &options);
    SampledEvent events[16];
    g_autoptr(GArray) channels = channels_of(plan, events);
    assert_int_equal(channels->len, 1);
    const struct perf_event_attr *attr = &find_channel(channels, "l1i-miss", PERF_TYPE_RAW)->attr;
    assert_true(attr->sample_period == 2000 && !attr->freq && attr->mmap2 && !attr->mmap_data);
    assert_int_equal(attr->sample_type,
                     PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME);
}

TEST(objects_on_amd_come_from_ibs)
{
    const RecordOptions options = {.engines = ENGINE_AUTO, .objects = true};
    g_autoptr(Plan) plan = make_plan(make_machine("AuthenticAMD", 25, 0x11, "cpu,ibs"), &options);
    SampledEvent events[16];
    g_autoptr(GArray) channels = channels_of(plan, events);
    const struct perf_event_attr *attr = &find_channel(channels, "l2-miss:ibs", IBS_TYPE)->attr;
    assert_int_equal(attr->config, 1 << 19);
    assert_true(attr->sample_type & PERF_SAMPLE_ADDR && attr->sample_type & PERF_SAMPLE_DATA_SRC);
    assert_true(!attr->precise_ip && !attr->exclude_hv && attr->exclude_kernel && attr->config2 == 1);
    assert_int_equal(find_channel(channels, "l2-miss", PERF_TYPE_RAW)->attr.precise_ip, 0);

    const uint64_t load = PERF_MEM_S(OP, LOAD);
    assert_int_equal(channel_served_from(load | PERF_MEM_S(LVLNUM, L2)), SERVED_L2);
    assert_int_equal(channel_served_from(load | PERF_MEM_S(LVL, REM_CCE1)), SERVED_LLC);
    assert_int_equal(channel_served_from(load | PERF_MEM_S(LVLNUM, RAM)), SERVED_MEMORY);
    assert_int_equal(channel_served_from(PERF_MEM_S(OP, STORE) | PERF_MEM_S(LVLNUM, RAM)), SERVED_NOWHERE);
}

TEST(groups_fit_the_counters)
{
    const RecordOptions options = {.engines = ENGINE_AUTO, .no_multiplex = true};
    g_autoptr(Plan) skylake = make_plan(intel(0x5e, "cpu"), &options);
    const int groups[] = {EVERY_GROUP, 0, 0, 0, 0, 1};
    assert_int_equal(skylake->group_count, 2);
    assert_int_equal(skylake->events->len, G_N_ELEMENTS(groups));
    for (guint i = 0; i < G_N_ELEMENTS(groups); i++)
        assert_int_equal(g_array_index(skylake->events, PlannedEvent, i).group, groups[i]);
    g_autoptr(Plan) zen = make_plan(make_machine("AuthenticAMD", 23, 0x31, "cpu"), &options);
    assert_int_equal(zen->group_count, 1);
}

TEST(multiplexed_counts_are_scaled_by_the_threads_own_time)
{
    g_autoptr(Plan) plan = make_plan(intel(0x97, "hybrid"), &(RecordOptions){.engines = ENGINE_AUTO});
    SampledEvent events[16];
    g_autoptr(GArray) channels = channels_of(plan, events);
    g_autofree ChannelValues *values = g_new0(ChannelValues, channels->len);
    const Channel *first = (const Channel *)channels->data;
    const Channel *large = find_channel(channels, "l2-miss", PERF_TYPE_RAW);
    const Channel *small = find_channel(channels, "l2-miss", ATOM_TYPE);
    values[0].running_ns = 1000;
    values[large - first] = (ChannelValues){.count = 30, .running_ns = 700};
    values[small - first] = (ChannelValues){.count = 5, .running_ns = 300};
    Reading reading = channels_reading(channels, values, large->event, 0);
    assert_true(reading.count == 35 && reading.enabled_ns == 1000 && reading.running_ns == 1000);
    values[large - first].running_ns = 200;
    reading = channels_reading(channels, values, large->event, 0);
    assert_true(reading.enabled_ns == 1000 && reading.running_ns == 500);
    reading = channels_reading(channels, values, find_channel(channels, "llc-miss", ATOM_TYPE)->event, 0);
    assert_true(reading.enabled_ns == 1000 && reading.running_ns == 0);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
                        G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_of_name_encodes),
        cmocka_unit_test(refusals_say_what_to_do),
        cmocka_unit_test(any_text_resolves_or_gets_an_error),
        cmocka_unit_test(the_table_agrees_with_libpfm),
        cmocka_unit_test(a_hybrid_counts_on_both_types_of_core),
        cmocka_unit_test(precision_steps_down_until_it_opens),
        cmocka_unit_test(an_unknown_cpu_gets_generic_events_and_replay),
        cmocka_unit_test(one_event_without_stacks_opens_nothing_else),
        cmocka_unit_test(objects_on_amd_come_from_ibs),
        cmocka_unit_test(groups_fit_the_counters),
        cmocka_unit_test(multiplexed_counts_are_scaled_by_the_threads_own_time),
    };
    folder = g_dir_make_tmp(NULL, NULL);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_free(folder);
    return failures;
}
