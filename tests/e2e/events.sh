# hotmiss events, explain and doctor.

# Each id that a row of the table of encodings stands for, as in GenuineIntel-6-55-[01] or AuthenticAMD-25-0..F.
expand_ids() {
    local vendor family models steppings range model
    IFS=- read -r vendor family models steppings <<<"$1"
    for range in ${models//,/ }; do
        for model in $(printf '%s\n' "${range%..*}" "${range#*..}" | sort -u); do
            for stepping in $(grep -o '[0-9A-F]' <<<"${steppings:-0}" | sed -n '1p;$p' | sort -u); do
                echo "$vendor-$family-$model-$stepping"
            done
        done
    done
}

test_portable_names_match_the_reference_encodings() {
    local table=$SHARED/events/encodings.tsv
    [ -e "$table" ] || skip "needs $table"
    for ids in $(cut -f2 "$table" | grep -E '^(Genuine|Authentic)' | sort -u); do
        awk -F'\t' -v ids="$ids" '$2 == ids { print $5 "," $3 "," $6 "," ($7 == "-" ? "" : $7) }' "$table" | sort >wanted
        for id in $(expand_ids "$ids"); do
            hotmiss events --cpu "$id" --format csv | cut -d, -f1-4 | sort | comm -23 wanted - >missing
            [ ! -s missing ] || fail "$id lacks $(cat missing)"
        done
    done
}

# The values are those of Linux 6.12's tables, for cores that differ from the one that they are like.
test_relatives_have_their_own_encodings() {
    has() { hotmiss events --cpu "GenuineIntel-6-$1" --format csv >list && expect_match "^$2," list; }
    has AA 'llc-miss,cpu_atom,MEM_LOAD_UOPS_MISC_RETIRED.LOCAL_DRAM,0x2d4'
    has B5 'l2-miss,cpu_atom,MEM_LOAD_UOPS_RETIRED.L2_MISS,0x80d1'
    has AF 'llc-miss,cpu,MEM_LOAD_UOPS_L3_MISS_RETIRED.LOCAL_DRAM,0x1d3'
    has AD 'MEM_LOAD_RETIRED.FB_HIT,cpu,MEM_LOAD_RETIRED.FB_HIT,0x40d1'
    expect_no_match '^(OCR|FRONTEND_RETIRED)' list
    has 4F 'l2-code-hit,cpu,L2_RQSTS.CODE_RD_HIT,0xc424'
    has 8C 'snoop-hitm,cpu,MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD,0x4d2'
}

test_events_are_listed_and_searched() {
    hotmiss events --cpu 'raptor lake' --format csv 'LLC miss' >list
    [ "$(head -n 1 list)" = name,pmu,event,config,description ]
    expect_match '^llc-miss,cpu_core,.*,0x20d1,' list
    expect_match '^llc-miss,cpu_atom,.*,0x80d1,' list
    expect_no_match '^cycles' list
    hotmiss events --cpu zen4 stall-l2 >list
    expect_match 'Zen 4 has no such event' list
    hotmiss events --cpu skylake 'mem_load*fb_hit' >list
    expect_match '^MEM_LOAD_RETIRED.FB_HIT .*0x40d1' list
    expect_status 2 hotmiss events --cpu pentium
    expect_match 'Sandy Bridge' stderr
}

explains() { hotmiss explain "${@:2}" >text && expect_match "$1" text; }

test_explain_names_successors_and_differences() {
    local sandy=(--cpu 'Sandy Bridge')
    explains 'On Sandy Bridge: L2_RQSTS.CODE_RD_MISS, config 0x2024' l2_rqsts.ifetch_miss "${sandy[@]}"
    explains 'CODE_RD_HIT, config 0x1024' L2_RQSTS.IFETCH_HIT "${sandy[@]}"
    explains 'LLC_HIT, config 0x4d1' MEM_LOAD_RETIRED.LLC_UNSHARED_HIT "${sandy[@]}"
    explains 'XSNP_HIT plus .*XSNP_HITM' MEM_LOAD_RETIRED.OTHER_CORE_L2_HIT_HITM
    explains 'MISS_CAUSES_A_WALK, config 0x185' ITLB_MISSES.ANY "${sandy[@]}"
    explains 'WALK_DURATION, config 0x408' DTLB_LOAD_MISSES.WALK_CYCLES "${sandy[@]}"
    explains 'config 0x10001c2' UOPS_RETIRED.ACTIVE_CYCLES "${sandy[@]}"
    explains 'DEMAND_DATA_RD, config 0x1000160' OFFCORE_REQUESTS_OUTSTANDING.DEMAND.READ_DATA_NOT_EMPTY
    explains 'config 0xf45' L1D_REPL --cpu core2
    explains 'config 0x140' L1D_CACHE_LD.I_STATE --cpu core2
    explains 'config 0x1cb' MEM_LOAD_RETIRED.L1D_MISS --cpu core2
    explains 'Zen 5 has, as far as hotmiss knows, no' ls_dispatch.store_dispatch --cpu zen5
    explains 'one for each line' L1D_LINE_MISS
    explains 'not the data misses' L2_LINES_IN
    explains 'Cycles in which nothing executes' CYCLE_ACTIVITY.STALLS_L2_MISS
    explains '210 \* llc-miss' llc-cost --cpu GenuineIntel-6-2D
    expect_status 2 hotmiss explain l2-mis
    expect_match 'did you mean l2-miss' stderr
}

test_doctor_tells_the_causes_apart() {
    [ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] || skip "needs perf_event_paranoid 2"
    share_with_user
    as_user sh -c 'ulimit -l 0; ./hotmiss doctor' >findings
    expect_match '^ok +perf_event_open' findings
    expect_match '^no +kernel mode .*paranoid is 2' findings
    expect_match 'fix: .*perf_event_paranoid=0' findings
    expect_match '^part +locked memory' findings
    [ -e /sys/bus/event_source/devices/cpu ] || [ -e /sys/bus/event_source/devices/cpu_core ] ||
        expect_match '^no +hardware counters +no PMU' findings
}
