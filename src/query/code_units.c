#include "query/code_units.h"

typedef struct {
    WindowId window; /* the last that ran it */
    bool is_unit;
    double cost; /* in that window */
} LoopPart;

static void mark_loops(const Profile *profile, const ModelledEvents *events, const LoopId *loop_of_stack,
                       LoopPart *parts)
{
    const uint32_t row_end = profile_end(profile, TABLE_WINDOW_COUNTS);
    for (uint32_t first = 1, end = 1; first < row_end; first = end) {
        const WindowId window = profile_window_count(profile, first)->window;
        double whole = 0;
        for (; end < row_end && profile_window_count(profile, end)->window == window; end++)
            whole += window_count_cost(events, profile_window_count(profile, end));
        for (uint32_t row = first; row < end; row++) {
            const WindowCount *count = profile_window_count(profile, row);
            LoopPart *part = &parts[loop_of_stack[count->stack]];
            part->cost = (part->window == window ? part->cost : 0) + window_count_cost(events, count);
            part->window = window;
            part->is_unit |= part->cost > PURE_SHARE * whole;
        }
    }
}

/* In passes over flat tables, since following each stack to its function would wait for memory three times.
 */
static void look_up_stacks(const Profile *profile, const uint32_t *of_location, uint32_t *of_stack)
{
    for (StackId id = 0, end = profile_end(profile, TABLE_STACKS); id < end; id++)
        of_stack[id] = of_location[profile_stack(profile, id)->location];
}

CodeUnits code_units_find(const Profile *profile, const ModelledEvents *events)
{
    const uint32_t location_end = profile_end(profile, TABLE_LOCATIONS),
                   function_end = profile_end(profile, TABLE_FUNCTIONS),
                   loop_end = profile_end(profile, TABLE_LOOPS);
    const CodeUnits units = {g_new(uint32_t, profile_end(profile, TABLE_STACKS)), function_end + loop_end};
    g_autofree uint32_t *of_location = g_new0(uint32_t, location_end);
    g_autofree LoopPart *parts = g_new0(LoopPart, loop_end);
    for (LocationId id = 1; id < location_end; id++)
        of_location[id] = profile_location(profile, id)->loop;
    if (loop_end > 1) {
        look_up_stacks(profile, of_location, units.of_stack);
        mark_loops(profile, events, units.of_stack, parts);
    }
    for (LocationId id = 1; id < location_end; id++) {
        const LoopId loop = of_location[id];
        of_location[id] =
            loop && parts[loop].is_unit ? function_end + loop : profile_outer_function(profile, id);
    }
    look_up_stacks(profile, of_location, units.of_stack);
    return units;
}
