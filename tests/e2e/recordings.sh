# Other people's recordings, where they are at hand, against the figures of their own tools.

# check_rows FOLDER: every row of expected.tsv for the files in that folder.
check_rows() {
    local recordings=$SHARED/recordings file
    [ -f "$recordings/expected.tsv" ] || skip "no recordings in $recordings"
    for file in $(cut -f 1 "$recordings/expected.tsv" | grep "^$1/" | uniq); do
        hotmiss report "$recordings/$file" --summary --format csv --delimiter tab >summary 2>stderr
        expect_no_match . stderr
        hotmiss report "$recordings/$file" --by module --format csv --delimiter tab >modules
        hotmiss report "$recordings/$file" --format csv --delimiter tab >functions
        awk -F '\t' -v file="$file" -f - summary modules functions "$recordings/expected.tsv" <<'END'
function check(what, found, wanted) {
    if (wanted != "-" && (found == "" || found + 0 != wanted + 0)) {
        printf "%s, %s: %s is '%s', not %s\n", file, $2, what, found, wanted
        wrong = 1
    }
}
{ gsub(/"/, "") }
FNR == 1 { split($0, heading, "\t"); next }
FILENAME == "summary" { total[$1] = $2; samples[$1] = $5; rows[$1]++; next }
FILENAME == "modules" || FILENAME == "functions" {
    for (i = 2; i <= NF; i++)
        self[FILENAME, $1, heading[i]] += $i
    next
}
$1 == file {
    check("the number of summary rows", rows[$2], 1)
    check("the total", total[$2], $4)
    check("the number of samples", samples[$2] + 0, $3)
    check("module " $5, self["modules", $5, $2], $6)
    check("function " $7, self["functions", $7, $2], $8)
}
END { exit wrong }
END
    done
}

test_perf() { check_rows perf; }
test_valgrind() { check_rows valgrind; }
test_folded_stacks() { check_rows folded; }
test_vtune() { check_rows vtune; }
