#!/usr/bin/env bash
# How often a diff calls identical runs changed, whether it sees halved misses, and how far runs vary.
# PAIRS sets the number of pairs, and PARTS picks from "sample xz halved exact".
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export XDG_CONFIG_HOME=$work
hotmiss=$BUILD/hotmiss sample=$BUILD/tests/programs/sample
pairs=${PAIRS:-20} events=time,instructions,l1d-miss,l2-miss
head -c 2000000 "$(command -v perf)" >input

record() {
    "$hotmiss" record --engine "${engine:-replay}" -o "$1" -- "${@:2}" >/dev/null 2>&1
    "$hotmiss" report "$1" --summary --format csv >>totals
}

# What a verdict on single runs has to allow for is the part that the runs' own errors do not explain.
variation() {
    echo "  standard deviation between those runs, and the part of it beyond their stated error"
    awk -F, -v events="$events" '$2 + 0 > 0 { n[$1]++; sum[$1] += $2; squares[$1] += $2 ^ 2; stated[$1] += ($3 / 1.96) ^ 2 }
        END { for (i = 1; i <= split(events, names); i++) if (sum[e = names[i]] > 0) {
            mean = sum[e] / n[e]; variance = (squares[e] - n[e] * mean ^ 2) / (n[e] - 1); beyond = variance - stated[e] / n[e]
            printf "  %-14s %6.2f%% %6.2f%%\n", e, 100 * sqrt(variance > 0 ? variance : 0) / mean,
                100 * sqrt(beyond > 0 ? beyond : 0) / mean } }' totals
}

# Rows of zeros would be easy, so only those with a figure count.
identical() {
    : >totals
    for _ in $(seq "$pairs"); do
        record a.hms "$@"
        record b.hms "$@"
        "$hotmiss" diff a.hms b.hms --columns "$events" --delimiter tab | tail -n +2
    done | awk -F'\t' -v name="$(basename "$1")" -v pairs="$pairs" -v list="$events" -v engine="${engine:-replay}" '
        { for (e = 0; e < 4; e++) if ($(7 + 5 * e) != "" && $(3 + 5 * e) + $(4 + 5 * e) > 0) {
            rows[e]++; changed[e] += $(7 + 5 * e) != "noise" } }
        END { split(list, events, ",")
            printf "%d pairs of identical runs of %s, %s: rows called changed (target: at most 5%%)\n", pairs, name, engine
            for (e = 0; e < 4; e++) if (rows[e])
                printf "  %-14s %3d of %4d  %4.1f%%\n", events[e + 1], changed[e], rows[e], 100 * changed[e] / rows[e] }'
    variation
}

halved() {
    echo "$pairs pairs in which chase() does half the work: verdicts on its l2-miss (target: all lower)"
    for _ in $(seq "$pairs"); do
        record a.hms "$sample" large 60
        record b.hms "$sample" large 30
        "$hotmiss" diff a.hms b.hms --columns l2-miss --format csv | awk -F, '$1 == "chase" { print $7 ? $7 : "none" }'
    done | sort | uniq -c
}

for part in ${PARTS:-sample xz halved exact}; do
    case $part in
    sample) identical "$sample" large 30 ;;
    xz) identical xz -6 -c input ;;
    exact) head -c 100000 input >short && engine=exact events=${events#time,} identical xz -6 -c short ;;
    halved) halved ;;
    esac
done
