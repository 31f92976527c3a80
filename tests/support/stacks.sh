# For tests that look at the stacks and names in a recording.

# profile COMMAND...: leaves the session in run.hms and its stacks in the file folded.
profile() {
    hotmiss record --engine timer -o run.hms -- "$@"
    fold_stacks
}

fold_stacks() { hotmiss export run.hms --format folded --event "${1:-time}" >folded; }

# share REGEX [AMONG]: the percentage of the stacks that match AMONG which also match REGEX.
share() {
    REGEX=$1 AMONG=${2:-.} awk '
        { value = $NF; sub(/ [^ ]*$/, "") }
        $0 ~ ENVIRON["AMONG"] { all += value; if ($0 ~ ENVIRON["REGEX"]) some += value }
        END { print all ? 100 * some / all : -1 }' folded
}

# expect_share LEAST MOST REGEX [AMONG]
expect_share() {
    local found
    found=$(share "$3" "${4:-}")
    awk "BEGIN { exit !($found >= $1 && $found <= $2) }" ||
        fail "/$3/ has $found% of /${4:-.}/, not $1 to $2: $(cut -c 1-300 folded | head -n 30)"
}

# seen REGEX [EVENT]: whether the session, which may still be growing, has such a stack.
seen() { fold_stacks "${2:-}" 2>/dev/null && grep -Eq -- "$1" folded; }

# record_until 'CONDITION' ARGUMENT...: records a program that ends when the file stop exists.
record_until() {
    local condition=$1 recorder
    shift
    rm -f stop run.hms
    hotmiss record -o run.hms "$@" &
    recorder=$!
    eventually eval "$condition" || { touch stop && fail "never true: $condition"$'\n'"$(cut -c 1-300 folded)"; }
    touch stop
    wait "$recorder"
    fold_stacks
}

# build OUTPUT FLAG...: compiles tests/names/work.c.
build() { gcc -O2 -o "$1" "$ROOT/tests/names/work.c" "${@:2}"; }
