#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/config.h"
#include "replay/replay.h"
#include "sample/launch.h"

typedef struct {
    const char *name;
    int (*run)(const Options *options, GError **error);
    OptionSets takes;
    unsigned least_operands, most_operands;
    const char *usage;
    const char *purpose;
} Command;

#define RECORDING (TAKES_TARGET | TAKES_REMOTE)
#define PRINTING (TAKES_FORMAT | TAKES_DELIMITER)
#define VIEWS (TAKES_VIEW | TAKES_METRICS | TAKES_SOURCE)
#define TABLES (VIEWS | TAKES_TABLE | TAKES_SUMMARY | PRINTING)
#define TARGETS "(-- COMMAND... | -p PID | -a | -C CPUS)"

static int command_bare(const Options *options, GError **error);

static const Command commands[] = {
    {NULL, command_bare, RECORDING | TAKES_BASELINE | VIEWS, 0, UINT_MAX,
     "[OPTIONS] [-- COMMAND... | -p PID | -a | -C CPUS | FILE...]",
     "Watch a program's cache misses live, or open recordings. With nothing named, pick from a list"},
    {"record", command_record, RECORDING | TAKES_OUTPUT, 0, 0, "[OPTIONS] [-o FILE] " TARGETS,
     "Record a session to hotmiss.hms or FILE (%h host, %p pid, %r rank)"},
    {"stat", command_stat, RECORDING | TAKES_OUTPUT | TAKES_METRICS | PRINTING, 0, 0,
     "[OPTIONS] [--format text|csv|json] " TARGETS, "Print whole-run totals and metrics"},
    {"report", command_report, TABLES | TAKES_CONFLICTS, 1, UINT_MAX,
     "FILE... [OPTIONS] [--format text|csv|json]", "Print a table of a recording"},
    {"diff", command_diff, TABLES | TAKES_CONFLICTS | TAKES_FAIL_ON, 0, 2,
     "[A B] [OPTIONS] [--format text|csv|json]", "Compare two recordings, or the last two live runs"},
    {"export", command_export, TAKES_FORMAT | TAKES_EXPORT | TAKES_OUTPUT | TAKES_METRICS | TAKES_SOURCE, 1,
     2, "FILE [FILE] --format folded|pprof|callgrind|html [OPTIONS]", "Convert a recording for another tool"},
    {"merge", command_merge, TAKES_OUTPUT, 1, UINT_MAX, "FILE... -o FILE", "Add recordings up"},
    {"events", command_events, PRINTING | TAKES_CPU, 0, UINT_MAX,
     "[PATTERN] [--cpu CPU] [--format text|csv|json]", "List and search the events of a CPU"},
    {"explain", command_explain, TAKES_CPU, 1, UINT_MAX, "EVENT|METRIC... [--cpu CPU]",
     "Say what an event counts and leaves out, and what stands for it elsewhere"},
    {"doctor", command_doctor, 0, 0, 0, "", "Say what works on this machine, why not the rest, and the fix"},
    {"serve", command_serve, 0, 0, 0, "", NULL},
};

static int command_bare(const Options *options, GError **error)
{
    const bool target = options_name_target(&options->record);
    if (target && *options->operands)
        return error_set(error, ERROR_USAGE,
                         "cannot both open '%s' and watch a target; put a command after --",
                         options->operands[0]);
    if (target)
        return command_watch(options, error);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    options_spell(options, RECORDING, builder);
    g_auto(GStrv) given = g_strv_builder_end(builder);
    if (*given && (*options->operands || options->record.ssh_hosts))
        return error_set(error, ERROR_USAGE, "%s needs a target; name one with -- COMMAND, -p, -a or -C",
                         given[0]);
    return *options->operands ? command_open(options, error) : command_pick(options, error);
}

static const Command *find_command(const char *word)
{
    for (size_t i = 1; word && i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(word, commands[i].name))
            return &commands[i];
    return commands;
}

static char *full_name(const Command *command)
{
    return g_strjoin(" ", "hotmiss", command->name, NULL);
}

static void print_help(const Command *command)
{
    g_autofree char *name = full_name(command);
    g_autofree char *options = options_describe(command->takes);
    printf("Usage: %s %s\n%s.\n", name, command->usage,
           command->purpose ? command->purpose : "What --ssh starts on the other host");
    for (size_t i = 1; !command->name && commands[i].purpose; i++)
        printf("%s  %-8s %s\n", i == 1 ? "\nCommands, each with its own --help:\n" : "", commands[i].name,
               commands[i].purpose);
    printf("%s%s\nThe reference is in 'man hotmiss'.\n", *options ? "\nOptions:\n" : "", options);
}

static int run(char **arguments, GError **error)
{
    if (g_strcmp0(arguments[1], "help") == 0) {
        print_help(find_command(arguments[2]));
        return 0;
    }
    const Command *command = find_command(arguments[1]);
    g_autofree char *name = full_name(command);
    const OptionRules rules = {name, command->takes, command->name && command->takes & TAKES_TARGET};
    g_auto(Options) options;
    OptionRequest request;
    if (!options_parse(&options, &request, &rules, arguments + (command->name != NULL), error))
        return ERROR_USAGE;
    if (request == REQUEST_HELP)
        print_help(command);
    else if (request == REQUEST_VERSION)
        puts("hotmiss " HOTMISS_VERSION);
    if (request != REQUEST_RUN)
        return 0;
    const guint count = g_strv_length(options.operands);
    if (count < command->least_operands || count > command->most_operands)
        return error_set(error, ERROR_USAGE, "too %s arguments; write %s %s",
                         count < command->least_operands ? "few" : "many", name, command->usage);
    if (options.record.deploy && !options.record.ssh_hosts)
        return error_set(error, ERROR_USAGE, "--deploy needs a host; name one with --ssh");
    if (command->takes & TAKES_METRICS && !config_add_metrics(&options.table.metrics, error))
        return ERROR_FAILED;
    return command->run(&options, error);
}

/* Or else a file opened later would take the number of a closed stream, and get its messages. */
static void fill_closed_streams(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

int main(int argc, char **argv)
{
    replay_run_if_subprocess(argc, argv);
    launch_remember_inheritance();
    fill_closed_streams();
    setlocale(LC_CTYPE, "");
    signal(SIGXFSZ, SIG_IGN);

    g_autoptr(GError) error = NULL;
    const int status = run(argv, &error);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        (void)error_fail(&error, "cannot write the output: %s", g_strerror(errno));
    if (!error)
        return status;
    command_say("%s", error->message);
    return error->domain == HOTMISS_ERROR ? error->code : ERROR_FAILED;
}
