# Each export, read by that format's own reader.
CALLS=$ROOT/tests/fuzz/seeds/callgrind/calls
STACKS=$ROOT/tests/fuzz/seeds/folded/stacks

test_flamegraph_reads_folded_stacks() {
    hotmiss export "$CALLS" --format folded --event l2-miss -o stacks
    perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl stacks >graph 2>stderr
    expect_no_match . stderr
    expect_match 'all \(125 samples' graph
    expect_match 'scan \(95 samples' graph
}

test_callgrind_annotate_reads_callgrind_and_counts_recursion_once() {
    hotmiss export "$STACKS" --format callgrind -o out
    callgrind_annotate --threshold=100 out >self 2>stderr
    expect_no_match . stderr
    expect_match '^146 .*PROGRAM TOTALS' self
    expect_match '^120 .*:copy( |$)' self
    callgrind_annotate --threshold=100 --inclusive=yes out >totals
    expect_match '^ *95 .*:scan( |$)' totals
    expect_match '^ *10 .*:walk( |$)' totals
    figures() { hotmiss report "$1" --format csv | cut -d , -f 1,3,4 | sort; }
    diff <(figures out) <(figures "$STACKS")
}

test_pprof_reads_pprof() {
    hotmiss export "$CALLS" --format pprof -o out
    go tool pprof -top -lines -sample_index=l2-miss out >top 2>stderr
    expect_no_match . stderr
    expect_match '^File: sim$' top
    expect_match '^ +120 .* 120 .* copy copy.c:1$' top
    expect_match '^ +0 .* 90 .* scan sim.c:33$' top
}

# browse PAGE SCRIPT: runs the script in the loaded page, and leaves what it says in the file said.
browse() {
    local sandbox=()
    [ "$(id -u)" != 0 ] || sandbox=(--no-sandbox)
    cat "$1" - >driven.html <<END
<script>
const say = (...words) => document.body.append(element("pre", {}, "\nSAID " + words.join(" ") + "\n"));
const all = selector => [...document.querySelectorAll(selector)];
const names = () => all("#table td.name").map(cell => cell.title);
const click = (selector, text) => all(selector).find(found => found.textContent === text).click();
$2
say("requests", performance.getEntriesByType("resource").length);
</script>
END
    chromium --headless "${sandbox[@]}" --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --user-data-dir=browser --dump-dom "file://$PWD/driven.html" \
        2>browser.log | sed -n 's/^SAID //p' >said
    expect_match '^requests 0$' said
}

test_the_page_sorts_expands_and_keeps_names_as_text() {
    sed 's|(2) fill$|(2) </script><!--<img src=x onerror=alert(1)>|' "$CALLS" >hostile
    hotmiss export hostile --format html -o page.html
    expect_no_match secret page.html
    browse page.html '
        click("#table th button", "Ir"); say("by Ir", names().slice(0, 2));
        click("#table th button", "l2-miss"); say("by L2", names().slice(0, 2));
        click("#table th button", "l2-miss"); say("inverted", names().at(-1));
        click("#table th button", "l2-miss"); all("#table button.fold")[0].click(); say("callers", names().slice(0, 3));
        say("images", all("img").length);
        click("#flame-graph div", "scan"); say("zoomed", all("#flame-graph div").map(box => box.textContent));'
    diff - said <<'END'
by Ir scan,copy
by L2 copy,scan
inverted copy
callers copy,scan,&lt;/script&gt;&lt;!--&lt;img src=x onerror=alert(1)&gt;
images 0
zoomed all,main,scan,copy
requests 0
END
}

test_the_page_of_a_diff() {
    sed 's/;copy 90/;copy 30/' "$STACKS" >better
    hotmiss export "$STACKS" better --format html -o page.html
    browse page.html 'say(...all("#table tbody tr:first-child td").map(cell => cell.title.trim() || cell.textContent))'
    expect_match '^copy +120 60 -60 0.50× lower$' said
}

test_source_and_arguments_go_out_only_when_asked_for() {
    hotmiss record --engine timer -o run.hms -- "$PROGRAMS/sample" large 0004 >/dev/null
    hotmiss export run.hms --format html >plain
    expect_no_match 'large 0004|node = node' plain
    hotmiss export run.hms --format html --with-source >full
    expect_match 'large 0004' full
    expect_match 'node = node' full
}

test_wrong_requests() {
    expect_status 2 hotmiss export "$CALLS"
    expect_match 'needs --format' stderr
    expect_status 2 hotmiss export "$CALLS" "$CALLS" --format pprof
    expect_match 'only --format html' stderr
    expect_status 2 hotmiss export "$CALLS" --format folded --event nothing
    expect_match nothing stderr
    expect_status 125 hotmiss export "$CALLS" --format pprof -o /dev/full
    expect_match 'No space' stderr
    expect_status 125 hotmiss export "$CALLS" --format html -o /dev/full
    expect_match 'No space' stderr
}
