#include "events/machine.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <string.h>
#include <unistd.h>

#include "events/pfm.h"

enum {
    MOST_CPUS = 8192,
    FIRST_CPU_INFO_BYTES = 1024,
};

static char *read_line(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

char *pmu_attribute(const Pmu *pmu, const char *name)
{
    return pmu->folder ? read_line(pmu->folder, name) : NULL;
}

bool cpu_list_has(const GArray *cpus, int cpu)
{
    for (guint i = 0; i < cpus->len; i++)
        if (g_array_index(cpus, int, i) == cpu)
            return true;
    return false;
}

bool pmu_counts_on(const Pmu *pmu, int cpu)
{
    return !pmu || !pmu->cpus || cpu_list_has(pmu->cpus, cpu);
}

GArray *cpu_list_parse(const char *text)
{
    bool listed[MOST_CPUS] = {false};
    g_auto(GStrv) ranges = g_strsplit(text, ",", -1);
    for (char **range = ranges; *range; range++) {
        g_auto(GStrv) ends = g_strsplit(g_strstrip(*range), "-", 2);
        guint64 first, last;
        if (!ends[0] || !g_ascii_string_to_unsigned(ends[0], 10, 0, MOST_CPUS - 1, &first, NULL) ||
            !g_ascii_string_to_unsigned(ends[1] ? ends[1] : ends[0], 10, first, MOST_CPUS - 1, &last, NULL))
            return NULL;
        memset(listed + first, true, last - first + 1);
    }
    if (!*ranges)
        return NULL;
    GArray *cpus = g_array_new(FALSE, FALSE, sizeof(int));
    for (int cpu = 0; cpu < MOST_CPUS; cpu++)
        if (listed[cpu])
            g_array_append_val(cpus, cpu);
    return cpus;
}

static bool read_pmu(Pmu *pmu, const char *root, const char *name)
{
    g_autofree char *folder = g_build_filename(root, "sys/bus/event_source/devices", name, NULL);
    g_autofree char *type = read_line(folder, "type");
    if (!type)
        return false;
    g_autofree char *cpus = read_line(folder, "cpus");
    pmu->name = g_strdup(name);
    pmu->folder = g_steal_pointer(&folder);
    pmu->type = (uint32_t)g_ascii_strtoull(type, NULL, 10);
    if (cpus) { /* empty when all cores of this type are offline */
        pmu->cpus = cpu_list_parse(cpus);
        pmu->cpus = pmu->cpus ? pmu->cpus : g_array_new(FALSE, FALSE, sizeof(int));
    }
    return true;
}

static char *cpu_info_field(char **lines, const char *name)
{
    for (char **line = lines; *line && **line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, ":", 2);
        if (parts[1] && strcmp(g_strstrip(parts[0]), name) == 0)
            return g_strdup(g_strstrip(parts[1]));
    }
    return g_strdup("");
}

static unsigned cpu_info_number(char **lines, const char *name)
{
    g_autofree char *text = cpu_info_field(lines, name);
    return (unsigned)g_ascii_strtoull(text, NULL, 10);
}

/* Only the start of the file, which the kernel is slow to write out for hundreds of CPUs. */
static void read_cpu_info(Machine *machine, const char *root)
{
    g_autofree char *path = g_build_filename(root, "proc/cpuinfo", NULL);
    char text[FIRST_CPU_INFO_BYTES] = "";
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        if (read(fd, text, sizeof text - 1) < 0)
            *text = '\0';
        close(fd);
    }
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree char *vendor = cpu_info_field(lines, "vendor_id");
    machine->cpu_name = cpu_info_field(lines, "model name");
    machine->cpu_id = g_strdup_printf("%s-%u-%X-%X", vendor, cpu_info_number(lines, "cpu family"),
                                      cpu_info_number(lines, "model"), cpu_info_number(lines, "stepping"));
}

static void clear_pmu(Pmu *pmu)
{
    g_free(pmu->name);
    g_free(pmu->folder);
    g_clear_pointer(&pmu->cpus, g_array_unref);
}

static void free_pmu(gpointer pmu)
{
    clear_pmu(pmu);
    g_free(pmu);
}

static Machine *machine_new(void)
{
    Machine *machine = g_new0(Machine, 1);
    machine->others = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_pmu);
    return machine;
}

static void imagine_core(Machine *machine, const Core *core)
{
    machine->cores[machine->core_count++] =
        (Pmu){.name = g_strdup(core && core->pmu ? core->pmu : "cpu"), .type = PERF_TYPE_RAW, .core = core};
}

/* In the table, a hybrid CPU's small core follows its large one. */
static void imagine_cores(Machine *machine, const Core *core)
{
    imagine_core(machine, core);
    if (core && g_strcmp0(core->pmu, "cpu_core") == 0)
        imagine_core(machine, core + 1);
}

Machine *machine_read(const char *root)
{
    static const char *const core_names[] = {"cpu", "cpu_core", "cpu_atom"};
    Machine *machine = machine_new();
    machine->root = g_strdup(root);
    read_cpu_info(machine, root);
    for (size_t i = 0; i < G_N_ELEMENTS(core_names) && machine->core_count < G_N_ELEMENTS(machine->cores);
         i++)
        if (read_pmu(&machine->cores[machine->core_count], root, core_names[i]))
            machine->cores[machine->core_count++].core = core_of(machine->cpu_id, core_names[i]);
    machine->counters_hidden = !machine->core_count;
    if (machine->counters_hidden)
        imagine_cores(machine, core_of(machine->cpu_id, NULL));

    g_autofree char *online = read_line(root, "sys/devices/system/cpu/online");
    if (!online)
        online = g_strdup_printf("0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
    machine->online = cpu_list_parse(online);
    return machine;
}

/* With its stepping and without leading zeros, or NULL if the text is no id. */
static char *complete_id(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, "-", 4);
    guint64 family, model, stepping = 0;
    if (g_strv_length(parts) < 3 || !g_ascii_string_to_unsigned(parts[1], 10, 0, UINT16_MAX, &family, NULL) ||
        !g_ascii_string_to_unsigned(parts[2], 16, 0, UINT8_MAX, &model, NULL) ||
        (parts[3] && !g_ascii_string_to_unsigned(parts[3], 16, 0, UINT8_MAX, &stepping, NULL)))
        return NULL;
    return g_strdup_printf("%s-%u-%X-%X", parts[0], (unsigned)family, (unsigned)model, (unsigned)stepping);
}

Machine *machine_choose(const char *cpu, GError **error)
{
    if (!cpu)
        return machine_read("/");
    g_autofree char *id = complete_id(cpu);
    const Core *core = id ? core_of(id, NULL) : core_named(cpu);
    if (!id && !core) {
        g_autoptr(GString) names = g_string_new(NULL);
        for (core = cpu_table; core->names; core++)
            g_string_append_printf(names, ", %s", core_name(core));
        (void)error_set(error, ERROR_USAGE,
                        "no CPU is named '%s'; give an id such as GenuineIntel-6-97, or one of%s", cpu,
                        names->str + 1);
        return NULL;
    }
    Machine *machine = machine_new();
    machine->cpu_name = g_strdup(cpu);
    machine->cpu_id = g_strdup(id ? id : "");
    if (!id && g_str_has_suffix(cpu, "core"))
        imagine_core(machine, core);
    else
        imagine_cores(machine, core);
    return machine;
}

void machine_free(Machine *machine)
{
    if (!machine)
        return;
    for (size_t i = 0; i < machine->core_count; i++)
        clear_pmu(&machine->cores[i]);
    g_hash_table_unref(machine->others);
    g_clear_pointer(&machine->online, g_array_unref);
    g_free(machine->root);
    g_free(machine->cpu_name);
    g_free(machine->cpu_id);
    g_free(machine);
}

const Pmu *machine_pmu(const Machine *machine, const char *name)
{
    for (size_t i = 0; i < machine->core_count; i++)
        if (g_str_equal(machine->cores[i].name, name))
            return &machine->cores[i];
    Pmu *known = g_hash_table_lookup(machine->others, name), read = {0};
    if (known || !machine->root || !read_pmu(&read, machine->root, name))
        return known;
    known = g_memdup2(&read, sizeof read);
    g_hash_table_insert(machine->others, known->name, known);
    return known;
}

const char *machine_core_name(const Machine *machine, const Pmu *core)
{
    return core->core ? core_name(core->core) : *machine->cpu_name ? machine->cpu_name : "this CPU";
}

const char *machine_pfm_table(const Machine *machine, const Pmu *core)
{
    if (core->core)
        return core_borrows_table(core->core) ? core->core->pfm + 1 : core->core->pfm;
    return g_strcmp0(machine->root, "/") == 0 ? pfm_detected_table() : NULL;
}
