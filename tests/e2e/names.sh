# Functions, lines and inlined frames get their names however a program was built and whatever befalls it.
source "$ROOT/tests/support/stacks.sh"

expect_names() {
    expect_share 100 100 '^_start;.*;main;middle;hot' ';hot'
    expect_share 30 90 ';hot'
}

expect_lines() {
    expect_names
    expect_share 10 90 ';hot;inlined' ';hot'
    hotmiss report run.hms --by line --format csv >lines
    expect_match "^inlined,.*/work.c,$(grep -n 'the inlined line' "$ROOT/tests/names/work.c" | cut -d: -f1)," lines
    expect_match "^hot,.*/work.c,$(grep -n 'its own line' "$ROOT/tests/names/work.c" | cut -d: -f1)," lines
}

test_every_linker_and_kind_of_program() {
    gcc -O2 -g -fPIE -c "$ROOT/tests/names/work.c"
    for linker in bfd gold lld; do
        for kind in -pie -no-pie -static; do
            gcc "-fuse-ld=$linker" "$kind" -o work work.o
            profile ./work
            expect_lines
        done
    done
}

test_dwarf_versions_and_compression() {
    for flags in '-gdwarf-4' '-gdwarf-5 -gz=zlib' '-gdwarf-4 -gz=zlib-gnu' '-g -flto' \
        '-g -Wl,--compress-debug-sections=zstd' '-gdwarf-5 -gsplit-dwarf' '-gdwarf-4 -gsplit-dwarf'; do
        # shellcheck disable=SC2086
        build work $flags
        profile ./work
        expect_lines
    done
}

test_split_dwarf_that_is_stale_or_a_pipe_costs_only_the_inlined_frames() {
    build work -g -gsplit-dwarf
    build another -g -gsplit-dwarf -DHOT=wrong
    mv another*.dwo work*.dwo
    for _ in stale pipe; do
        profile ./work
        expect_names
        expect_no_match 'inlined|wrong' folded
        for file in work*.dwo; do rm "$file" && mkfifo "$file"; done
    done
}

test_debug_data_shared_by_dwz() {
    for version in '' --dwarf-5; do
        build work -g
        build another -g -DHOT=wrong
        dwz $version -m shared.debug -r work another
        profile ./work
        expect_lines
    done
}

test_lines_add_up_to_their_function() {
    build work -g
    profile ./work
    expect_lines
    hotmiss report run.hms --format csv >table
    for name in hot inlined other; do
        expect_true "$(awk -F, -v name=$name '$1 == name { sum += $5 } END { print sum }' lines) == $(cell table $name time)"
    done
}

test_stripped_functions_keep_rows_of_their_own() {
    build work
    local hot other
    hot=$(nm work | sed -n 's/^0*\(.*\) t hot$/\1/p') other=$(nm work | sed -n 's/^0*\(.*\) t other$/\1/p')
    strip work
    profile ./work
    expect_share 30 90 "__libc_start_main;.*;work.0x$hot"
    expect_share 10 60 "__libc_start_main;.*;work.0x$other"
}

split_debug_data() {
    objcopy --only-keep-debug --compress-debug-sections work "$1"
    strip work
}

test_debug_link() {
    mkdir .debug
    for id in sha1 none; do
        build work -g "-Wl,--build-id=$id"
        split_debug_data .debug/work.debug
        objcopy --add-gnu-debuglink=.debug/work.debug work
        profile ./work
        expect_lines
        build another -g -DHOT=wrong "-Wl,--build-id=$id"
        objcopy --only-keep-debug another .debug/work.debug
        profile ./work
        expect_share 80 100 ';work.0x'
        expect_no_match ';(wrong|hot)' folded
    done
}

build_id() { readelf -n "$1" | sed -n 's/.*Build ID: //p'; }

test_debug_file_by_build_id_in_another_mount_namespace() {
    unshare -m true 2>/dev/null && [ -d /usr/lib/debug ] || skip "no mount namespace can be made here"
    build work -g
    local id
    id=$(build_id work)
    mkdir -p "debug/.build-id/${id:0:2}" inside outside
    split_debug_data "debug/.build-id/${id:0:2}/${id:2}.debug"
    mv work inside
    build outside/work -g -DHOT=wrong
    record_until 'seen "hot;inlined"' --engine timer -- \
        unshare -m sh -c 'mount --bind debug /usr/lib/debug && mount --bind inside outside && exec outside/work stop'
    expect_match 'main;middle;hot;inlined' folded
    expect_no_match 'wrong' folded
}

test_debuginfod_only_when_configured() {
    build work -g
    mkdir -p "server/buildid/$(build_id work)"
    split_debug_data "server/buildid/$(build_id work)/debuginfo"
    profile ./work
    expect_no_match ';hot' folded
    DEBUGINFOD_URLS=file://$PWD/server profile ./work
    expect_lines
}

test_damaged_debug_data_costs_only_the_lines() {
    build whole -g
    for section in info abbrev line str; do
        objcopy --dump-section ".debug_$section=bytes" whole
        { head -c 24 bytes && tail -c +25 bytes | tr '\000-\177' '\140-\337'; } >damaged
        objcopy --update-section ".debug_$section=damaged" whole work
        profile ./work
        expect_names
    done
}

test_binary_replaced_before_attaching_and_deleted_after() {
    build work -g
    build another -g -DHOT=wrong
    ./work stop &
    eventually test "/proc/$!/exe" -ef work
    mv another work
    record_until 'seen "hot;inlined" && rm work' --engine timer -p $!
    expect_lines
}

test_library_loaded_where_another_was() {
    build first.so -shared -fPIC -DHOT=one
    build second.so -shared -fPIC -DHOT=two
    profile "$PROGRAMS/plugins" ./first.so ./second.so ./first.so >places
    [ "$(sort -u places | wc -l)" = 1 ] || skip "the loader chose another address"
    expect_share 50 83 'main;middle;one' 'middle;(one|two)'
    expect_share 17 50 'main;middle;two' 'middle;(one|two)'
}

test_templates_differ_at_80_columns() {
    g++ -O2 -g -std=c++17 -o templates "$ROOT/tests/names/templates.cpp"
    profile ./templates
    expect_match 'main;simulation::storage::Container<.*Apples.*>::traverse\(long\)' folded
    expect_match 'main;\(anonymous namespace\)::hidden' folded
    screen_start 80x24 'hotmiss run.hms'
    screen_wait 'Apples'
    screen_wait 'Pears'
}

source_is_shown() { hotmiss export "$1" --format html --with-source >page && grep -q 'its own line' page; }

test_source_is_kept_unless_it_is_newer_or_closed_to_the_target() {
    mkdir -p private/names private/support
    cp "$ROOT/tests/names/work.c" private/names
    cp "$ROOT/tests/support/busy.h" private/support
    gcc -O2 -g -o work private/names/work.c
    profile ./work
    mv private away
    source_is_shown run.hms
    mv away private

    if [ "$(id -u)" = 0 ]; then
        chmod 755 "$WORK" && chmod 700 private
        profile setpriv --reuid=65534 --regid=65534 --clear-groups ./work
        mv private away
        ! source_is_shown run.hms || fail "the target could not have read that file"
        mv away private
    fi
    touch -d '1 hour' private/names/work.c
    profile ./work
    rm -r private
    ! source_is_shown run.hms || fail "the file is newer than the program"
}

profile_generated() {
    profile "$PROGRAMS/jit" "$1" >map
    rm "$(cat map)"
}

test_perf_map_written_early_or_late() {
    for manner in early late; do
        profile_generated $manner
        expect_share 80 100 '^_start;.*;main;run;JS:count down'
    done
}

test_perf_map_that_is_stale_or_anothers_is_ignored() {
    for manner in stale $([ "$(id -u)" != 0 ] || echo foreign); do
        profile_generated "$manner"
        expect_share 80 100 'main;run;\[unknown\]'
        hotmiss report run.hms --summary >summary
        expect_match 'perf map file (is older|belongs to another user)' summary
    done
}
