# Memory objects, loops and tasks.
source "$ROOT/tests/support/stacks.sh"

build_buffers() { g++ -O1 -g -o buffers "$ROOT/tests/names/buffers.cpp"; }

# by GROUPING: leaves the report in the file table.
by() { hotmiss report run.hms --by "$1" --format csv >table; }

site() { echo "$1():$(grep -n "^SITE($1," "$ROOT/tests/names/buffers.cpp" | cut -d: -f1)"; }

# expect_object NAME KIND PAGES
expect_object() {
    [ "$(cell table "$1" kind)" = "$2" ] || fail "$1 is no $2: $(cat table)"
    expect_true "$(cell table "$1" page-faults) >= 0.9 * $3 && $(cell table "$1" page-faults) <= 1.1 * $3"
}

test_every_kind_of_object_from_data_addresses() {
    build_buffers
    hotmiss record --engine timer -e page-faults -c 4 --no-stacks --objects -o run.hms -- ./buffers
    by object
    expect_object table global 1024
    expect_object '[stack]' stack 1024
    expect_object "$PWD/mapped" file 1024
    expect_match '^\[anonymous [0-9]+\],anonymous,[0-9]+,[a-z,]*,10[0-9][0-9],' table
    for name in by_malloc by_calloc by_realloc by_aligned_alloc by_new by_mmap; do
        expect_object "$(site $name)" heap 1024
        [ "$(cell table "$(site $name)" bytes)" = 4194304 ]
    done
    expect_object "$(site by_reuse)" heap 512
}

test_late_windows_see_the_heap_as_it_was() {
    build_buffers
    record_until 'seen "read_at_random" l2-miss' --engine replay --objects -- ./buffers read
    by object,function
    expect_match '^by_malloc.*,read_at_random' table
    expect_no_match '^by_reuse.*,read_at_random' table
}

test_preloading_changes_nothing_for_the_program() {
    cat >plugin.cpp <<'END'
#include <new>
#include <string>
extern "C" void middle()
{
    try {
        char *volatile huge = new char[1UL << 60];
    } catch (std::bad_alloc &) {
        std::string(100, 'x').swap(*new std::string);
        return;
    }
    __builtin_trap();
}
END
    g++ -shared -fPIC -o plugin.so plugin.cpp
    LD_PRELOAD=libm.so.6 hotmiss record --engine timer --objects -o run.hms -- \
        sh -c '"$0" ./plugin.so >/dev/null && seq 50000 | sort -R | sort -n | tail -n 1 && echo "$LD_PRELOAD"' \
        "$PROGRAMS/plugins" >output
    expect_match '^50000$' output
    expect_match ':libm.so.6$' output
}

line_of() { grep -n "$1" "$ROOT/tests/names/loops.c" | cut -d: -f1; }

expect_instruction_set() {
    gcc -g -o loops "$ROOT/tests/names/loops.c" "${@:2}"
    profile ./loops
    by loop
    expect_match "^scale:[0-9-]+,loops,.*/loops.c,[0-9]+,[0-9]+,$1," table
}

test_loops_nest_and_have_lines_and_instruction_sets() {
    expect_instruction_set scalar -O2 -fno-tree-vectorize
    local inner outer
    inner=nest:$(line_of 'inner begins')-$(line_of 'inner ends') outer=nest:$(line_of 'outer begins')-$(line_of 'outer ends')
    expect_true "$(cell table "$outer" 'time total') >= $(cell table "$inner" time)"
    expect_true "$(cell table "$inner" time) > 3 * $(cell table "$outer" time)"
    expect_instruction_set SSE -O3
    ! grep -qw avx2 /proc/cpuinfo || expect_instruction_set AVX2 -O3 -mavx2 -mfma
}

test_tasks_nest_and_belong_to_their_thread() {
    profile "$PROGRAMS/phases"
    by task,function
    [ "$(grep -E '^[^,]*,(chase|compute|untasked),' table | cut -d, -f1,2 | sort | tr '\n' ';')" = \
        '[no task],untasked;batch 1,compute;batch 2,compute;solve/gather,chase;solve/reduce,compute;' ] || fail "$(cat table)"
}

test_tasks_need_no_stacks() {
    # An inlined function would stand under its caller even without stacks.
    gcc -D_GNU_SOURCE -O2 -fno-inline -g -I"$ROOT/include" -o phases "$ROOT/tests/programs/phases.c" -pthread
    hotmiss record --engine timer --no-stacks -o run.hms ./phases forever &
    eventually eval 'by task,function 2>/dev/null && grep -q "^solve/gather,chase," table' || { touch stop && fail "$(cat table)"; }
    touch stop
    wait $!
    by task,function
    expect_no_match '^\[no task\],(chase|compute),' table
    fold_stacks
    expect_no_match 'solve;|^_start' folded
}

test_replayed_misses_have_their_task() {
    record_until 'seen "chase" l2-miss' --engine replay -- "$PROGRAMS/phases" forever
    hotmiss report run.hms --by task --columns l2-miss --format csv >table
    expect_true "$(cell table solve/gather l2-miss) > 0.8 * $(awk -F, 'NR > 1 { sum += $2 } END { print sum }' table)"
}

test_task_header_needs_nothing_in_any_language() {
    printf '#include <hotmiss/task.h>\nvoid NAME(const char *n) { HOTMISS_TASK("a"); HOTMISS_TASK(n); }\n' >task.c
    local flags=(-I"$ROOT/include" -Wall -Wextra -Wpedantic -Werror -fPIC -c task.c)
    gcc -std=c99 -DNAME=one -o one.o "${flags[@]}"
    g++ -std=c++11 -O2 -x c++ -DNAME=two -o two.o "${flags[@]}"
    gcc -shared -Wl,--gc-sections -o both.so one.o two.o
    readelf -SW both.so | grep -q hotmiss_tasks
}
