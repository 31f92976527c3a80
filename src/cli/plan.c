#include "cli/plan.h"

#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/exact.h"
#include "cli/plan_events.h"
#include "sample/launch.h"
#include "sample/process.h"

enum {
    DEFAULT_FREQUENCY = 999 /* out of step with timers of 1000 Hz */
};

bool plan_check_options(const RecordOptions *options, GError **error)
{
    const char *needs_command = options->repeat                    ? "--repeat"
                                : options->no_multiplex            ? "--no-multiplex"
                                : options->objects                 ? "--objects"
                                : options->cold                    ? "--cold"
                                : options->engines == ENGINE_EXACT ? "--engine exact"
                                                                   : NULL;
    const bool whole_cpus = options->all_cpus || options->cpus;
    if (!options_name_target(options))
        return error_set(error, ERROR_USAGE,
                         "nothing to record; name a target with -- COMMAND, -p, -a or -C");
    if (options->pids && (options->command || whole_cpus))
        return error_set(error, ERROR_USAGE, "-p names the target already; drop %s",
                         options->command ? "the command, or use -d for a time limit" : "-a and -C");
    if (needs_command && !options->command)
        return error_set(error, ERROR_USAGE, "%s needs a command to launch; put one after --", needs_command);
    if (options->engines == ENGINE_EXACT &&
        (whole_cpus || options->delay_seconds > 0 || options->sample_after || options->frequency ||
         options->no_multiplex || options->objects))
        return error_set(
            error, ERROR_USAGE,
            "--engine exact counts all of a command; drop -a, -C, -c, -F, --delay, --objects and "
            "--no-multiplex");
    return true;
}

static bool choose_cpus(Plan *plan, GError **error)
{
    const char *list = plan->options->cpus;
    plan->cpus = list ? cpu_list_parse(list) : g_array_ref(plan->machine->online);
    if (!plan->cpus)
        return error_set(error, ERROR_USAGE, "cannot read -C '%s'; list CPUs as in 0,2-3", list);
    for (guint i = 0; list && i < plan->cpus->len; i++)
        if (!cpu_list_has(plan->machine->online, g_array_index(plan->cpus, int, i)))
            return error_set(error, ERROR_USAGE, "CPU %d is not online here; lscpu lists those that are",
                             g_array_index(plan->cpus, int, i));
    return true;
}

static bool choose_processes(Plan *plan, GError **error)
{
    const GArray *named = plan->options->pids;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    plan->pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    for (guint i = 0; named && i < named->len; i++) {
        const pid_t pid = process_of_thread(g_array_index(named, pid_t, i));
        if (!pid || !process_runs(pid) || pid == getpid())
            return error_fail(error,
                              "no such process: %d; find its id with pgrep, or run hotmiss alone to pick one",
                              g_array_index(named, pid_t, i));
        if (g_hash_table_add(seen, GINT_TO_POINTER(pid)))
            g_array_append_val(plan->pids, pid);
    }
    return true;
}

static bool check_access(const Plan *plan, GError **error)
{
    g_autofree char *cause = NULL;
    if (plan->access.refusal && plan->target != TARGET_LAUNCHED)
        cause = access_explain_refusal(plan->access.refusal);
    else if (plan->target == TARGET_MACHINE && access_try_whole_cpu(g_array_index(plan->cpus, int, 0)) != 0)
        cause = access_explain_whole_cpu();
    return !cause || error_fail(error, "cannot %s: %s",
                                plan->target == TARGET_MACHINE ? "sample CPUs" : "attach", cause);
}

static bool choose_frequency(Plan *plan, GError **error)
{
    /* The kernel lowers this whenever interrupts run long. */
    const long most = access_setting("perf_event_max_sample_rate", DEFAULT_FREQUENCY);
    plan->frequency =
        plan->options->frequency ? plan->options->frequency : (unsigned)CLAMP(most, 1, DEFAULT_FREQUENCY);
    return plan->frequency <= most || plan->access.refusal ||
           error_fail(error,
                      "-F %u is above this kernel's limit of %ld; lower it, or raise "
                      "kernel.perf_event_max_sample_rate",
                      plan->frequency, most);
}

static bool choose_geometry(Plan *plan, GError **error)
{
    const bool needed = plan->options->cache || plan->engines & (ENGINE_REPLAY | ENGINE_EXACT);
    if (!cache_geometry_choose(&plan->geometry, plan->options->cache, needed ? error : NULL))
        return !needed;
    return plan->engines != ENGINE_EXACT || exact_fit_geometry(plan, error);
}

Plan *plan_new(const RecordOptions *options, Purpose purpose, GError **error)
{
    g_autoptr(Plan) plan = g_new0(Plan, 1);
    plan->options = options;
    plan->purpose = purpose;
    plan->machine = machine_read("/");
    plan->access = access_probe();
    plan->stacks = !options->no_stacks && purpose != PURPOSE_COUNT;
    plan->target = options->all_cpus || options->cpus ? TARGET_MACHINE
                   : options->pids                    ? TARGET_ATTACHED
                                                      : TARGET_LAUNCHED;
    plan->machine->counters_hidden |=
        !plan->access.refusal && !plan->machine->counters_hidden && access_try_hardware() != 0;
    const bool planned = plan_check_options(options, error) && choose_cpus(plan, error) &&
                         choose_frequency(plan, error) && choose_processes(plan, error) &&
                         check_access(plan, error) && plan_choose_events(plan, access_open_event, error) &&
                         choose_geometry(plan, error) &&
                         (!options->command || launch_check_command(options->command[0], error));
    return planned ? g_steal_pointer(&plan) : NULL;
}

void plan_free(Plan *plan)
{
    if (!plan)
        return;
    g_clear_pointer(&plan->cpus, g_array_unref);
    g_clear_pointer(&plan->pids, g_array_unref);
    g_clear_pointer(&plan->events, g_array_unref);
    machine_free(plan->machine);
    g_free(plan->rounding);
    g_free(plan);
}

char *plan_describe_target(const Plan *plan)
{
    if (plan->target == TARGET_MACHINE)
        return plan->options->cpus ? g_strconcat("CPUs ", plan->options->cpus, NULL) : g_strdup("all CPUs");
    if (plan->target == TARGET_LAUNCHED)
        return process_join_arguments(plan->options->command);
    g_autofree char *first = process_command(g_array_index(plan->pids, pid_t, 0));
    return plan->pids->len > 1 ? g_strdup_printf("%s and %u more", first, plan->pids->len - 1)
                               : g_steal_pointer(&first);
}

RunId plan_add_run(const Plan *plan, Profile *profile, unsigned trial, pid_t pid)
{
    struct utsname system;
    uname(&system);
    g_autofree char *command = plan_describe_target(plan);
    Run run = {
        .start_unix_ns = clock_read_ns(CLOCK_REALTIME),
        .trial = trial,
        .pid = plan->target == TARGET_MACHINE ? 0 : (uint32_t)pid,
        .target = plan->target,
        .geometry = plan->geometry,
    };
    run.host = profile_intern(profile, system.nodename);
    run.kernel = profile_intern(profile, system.release);
    run.command = profile_intern(profile, command);
    run.cpu_name = profile_intern(profile, plan->machine->cpu_name);
    run.cpu_id = profile_intern(profile, plan->machine->cpu_id);
    run.engine = profile_intern(profile, options_engine_name(plan->engines));
    return profile_add_run(profile, &run);
}
