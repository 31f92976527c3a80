#include "events/machine.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

Machine *machine_read(const char *root)
{
    static const char *const core_names[] = {"cpu", "cpu_core", "cpu_atom"};
    Machine *machine = g_new0(Machine, 1);
    read_cpu_info(machine, root);
    for (size_t i = 0; i < G_N_ELEMENTS(core_names) && machine->core_count < G_N_ELEMENTS(machine->cores); i++)
        machine->core_count += read_pmu(&machine->cores[machine->core_count], root, core_names[i]);
    read_pmu(&machine->ibs, root, "ibs_op");

    g_autofree char *online = read_line(root, "sys/devices/system/cpu/online");
    if (!online)
        online = g_strdup_printf("0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
    machine->online = cpu_list_parse(online);
    return machine;
}

static void clear_pmu(Pmu *pmu)
{
    g_free(pmu->name);
    g_free(pmu->folder);
    g_clear_pointer(&pmu->cpus, g_array_unref);
}

void machine_free(Machine *machine)
{
    if (!machine)
        return;
    for (size_t i = 0; i < machine->core_count; i++)
        clear_pmu(&machine->cores[i]);
    clear_pmu(&machine->ibs);
    g_clear_pointer(&machine->online, g_array_unref);
    g_free(machine->cpu_name);
    g_free(machine->cpu_id);
    g_free(machine);
}
