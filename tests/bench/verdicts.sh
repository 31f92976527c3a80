#!/usr/bin/env bash
# How often a diff calls identical runs changed, and whether it sees halved misses.
# PAIRS sets the number of pairs, and PARTS picks from "sample xz halved".
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export XDG_CONFIG_HOME=$work
hotmiss=$BUILD/hotmiss sample=$BUILD/tests/programs/sample
pairs=${PAIRS:-20}

record() { "$hotmiss" record -o "$1" -- "${@:2}" >/dev/null 2>&1; }

# Rows of zeros would be easy, so only those with a figure count.
identical() {
    for _ in $(seq "$pairs"); do
        record a.hms "$@"
        record b.hms "$@"
        "$hotmiss" diff a.hms b.hms --columns time,instructions,l1d-miss,l2-miss --delimiter tab | tail -n +2
    done | awk -F'\t' -v name="$(basename "$1")" -v pairs="$pairs" '
        { for (e = 0; e < 4; e++) if ($(7 + 5 * e) != "" && $(3 + 5 * e) + $(4 + 5 * e) > 0) {
            rows[e]++; changed[e] += $(7 + 5 * e) != "noise" } }
        END { split("time instructions l1d-miss l2-miss", events, " ")
            printf "%d pairs of identical runs of %s: rows called changed (target: at most 5%%)\n", pairs, name
            for (e = 0; e < 4; e++)
                printf "  %-14s %3d of %4d  %4.1f%%\n", events[e + 1], changed[e], rows[e], 100 * changed[e] / rows[e] }'
}

halved() {
    echo "$pairs pairs in which chase() does half the work: verdicts on its l2-miss (target: all lower)"
    for _ in $(seq "$pairs"); do
        record a.hms "$sample" large 60
        record b.hms "$sample" large 30
        "$hotmiss" diff a.hms b.hms --columns l2-miss --format csv | awk -F, '$1 == "chase" { print $7 ? $7 : "none" }'
    done | sort | uniq -c
}

for part in ${PARTS:-sample xz halved}; do
    case $part in
    sample) identical "$sample" large 30 ;;
    xz) head -c 2000000 "$(command -v perf)" >input && identical xz -6 -c input ;;
    halved) halved ;;
    esac
done
