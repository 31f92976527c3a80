# `hotmiss report` and the table form of `hotmiss diff`.

# counts FILE FUNCTION:INSTRUCTIONS:MISSES...: exact counts, in Cachegrind's format.
counts() {
    local file=$1 entry
    shift
    printf 'cmd: ./sim\nevents: Ir DLmr\nfl=sim.c\n' >"$file"
    for entry; do
        IFS=: read -r name instructions misses <<<"$entry"
        printf 'fn=%s\n1 %s %s\n' "$name" "$instructions" "$misses" >>"$file"
    done
}

# python_check SCRIPT: reads standard input as a CSV or JSON reader that is not ours does.
python_check() { python3 -c "import csv, json, sys; $1"; }

test_csv_has_the_documented_header_and_adds_up_in_every_grouping() {
    hotmiss record --engine timer -o run.hms -- "$PROGRAMS/sample" small 4 >/dev/null 2>&1
    hotmiss report run.hms --summary --format csv >summary
    [ "$(head -n 1 summary)" = event,total,error,source,samples ]
    total=$(cell summary time total)
    hotmiss report run.hms --format csv >table
    [ "$(head -n 1 table)" = 'function,module,time,time total,time error,time source' ]
    [ "$(cell table checksum 'time source')" = measured ]
    expect_true "$(cell table main 'time total') >= $(cell table checksum time)"
    hotmiss report run.hms --by line --format csv >table
    expect_match '^function,module,file,line,time,' table
    for by in function module process thread task loop line object host process,thread,function 'function --stacks'; do
        # shellcheck disable=SC2086
        hotmiss report run.hms --format csv --by $by >table
        python_check "assert sum(int(row['time']) for row in csv.DictReader(sys.stdin)) == $total" <table
    done
}

test_sort_filter_top_and_columns_narrow_the_table() {
    counts run chase:100:90 checksum:900:0 check:50:5
    [ "$(hotmiss report run --format csv | cut -d, -f1 | xargs)" = 'function chase check checksum' ]
    [ "$(hotmiss report run --format csv --sort ir --top 2 | cut -d, -f1 | xargs)" = 'function checksum chase' ]
    hotmiss report run --format csv --filter CHECK --columns Ir >table
    [ "$(cut -d, -f1,3- table | xargs)" = 'function,Ir,Ir total,Ir error,Ir source checksum,900,900,0,imported check,50,50,0,imported' ]
    expect_status 2 hotmiss report run --sort l2-miss
    expect_match "no column 'l2-miss'; this profile has Ir, DLmr" stderr
    expect_status 2 hotmiss report run --by colour
    expect_status 2 hotmiss report run --format xml
    expect_status 2 hotmiss report run --delimiter 7
    hotmiss report run >/dev/full 2>stderr && fail "wrote to a full disk"
    expect_match 'cannot write the report' stderr
}

test_stacks_divide_each_function() {
    printf 'main;load;copy 30\nmain;save;copy 70\nmain;save 5\n' >run.folded
    hotmiss report run.folded --stacks --format csv --filter copy | cut -d, -f1,3,4 >table
    [ "$(tail -n +2 table | xargs)" = 'copy,main;save;copy,70 copy,main;load;copy,30' ]
    hotmiss report run.folded --stacks >text
    expect_match '^ +70 +<- save <- main$' text
}

test_names_stay_text_in_a_spreadsheet_and_a_terminal() {
    printf '%s 1\n' '=cmd()' '+1' '-[View draw]' '@sum' 'f(a, "b")' $'\e[2Jwiped' >run.folded
    for delimiter in comma:, tab:$'\t' '|:|'; do
        hotmiss report run.folded --delimiter "${delimiter%:*}" --sort name >table
        python_check "
names = {row[0] for row in csv.reader(sys.stdin, delimiter='${delimiter#*:}')}
assert names == {'function', \"'=cmd()\", \"'+1\", \"'-[View draw]\", \"'@sum\", 'f(a, \"b\")', '\ufffd[2Jwiped'}, names" <table
    done
    hotmiss report run.folded --format json >table
    python_check "assert {'=cmd()', 'f(a, \"b\")'} < {row['function'] for row in json.load(sys.stdin)['rows']}" <table
    hotmiss report run.folded --stacks >text
    expect_no_match $'\e' text
}

test_text_fits_the_terminal() {
    counts run "std$(printf '_long%.0s' {1..30})_first:900:80" "std$(printf '_long%.0s' {1..30})_second:100:7" 漢字:5:1
    screen_start 44x20 'hotmiss report run --metric a=Ir --metric b=Ir --metric c=Ir'
    screen_wait 'exit 0'
    expect_match '^std.*first +900 +80 ' screen
    expect_match '^std.*second +100 +7 ' screen
    expect_match '^No room for' screen
    [ "$(screen_text -J | grep -c .)" = "$(grep -c . screen)" ]
}

test_metrics_come_from_the_command_line_and_the_config_file() {
    mkdir -p "$HOME/.config/hotmiss"
    printf '[metrics]\r\nrate = DLmr / Ir > 50%%\r\nelsewhere = cycles / 2\r\n' >"$HOME/.config/hotmiss/config"
    counts run chase:100:90 spin:100:0
    hotmiss report run --format csv --metric 'inverse=Ir / DLmr' --sort inverse >table
    [ "$(cell table chase rate),$(cell table chase inverse),$(cell table spin inverse)" = 0.9,1.11111, ]
    hotmiss report run >text
    expect_match '^chase .* !90\.0%$' text
    expect_status 2 hotmiss report run --metric 'bad=Ir / / 2'
    expect_match 'metric bad: .* at character 6: Ir / <HERE>/ 2' stderr
    echo 'broken = (Ir' >>"$HOME/.config/hotmiss/config"
    expect_status 2 hotmiss report run
    expect_match "hotmiss/config: metric broken: expected '\)'" stderr
}

test_diff_prints_a_table_and_fails_on_a_regression() {
    counts a solve.constprop.0:1000:400 steady:500:100 gone:9:9
    counts b steady:500:100 fresh:7:7 solve:1000:800
    hotmiss diff a b --format csv --columns DLmr >table
    [ "$(head -n 1 table)" = 'function,module,DLmr a,DLmr b,DLmr delta,DLmr ratio,DLmr verdict' ]
    expect_match '^solve,[^,]*,400,800,400,2,higher$' table
    expect_match '^steady,[^,]*,100,100,0,1,noise$' table
    hotmiss diff a b --format csv >table
    [ "$(cell table fresh status),$(cell table gone status)" = new,vanished ]
    hotmiss diff a b | cat >text
    expect_match '^gone .* vanished$' text
    hotmiss diff a b --summary --format json >summary
    python_check "assert json.load(sys.stdin)['totals'][1]['delta'] == 398" <summary

    expect_status 1 hotmiss diff a b --fail-on Ir:10% --fail-on DLmr:10%
    expect_match 'DLmr went from 509 to 907' stderr
    expect_status 0 hotmiss diff a b --fail-on DLmr:90%
    expect_status 0 hotmiss diff b a --fail-on DLmr:10%
    expect_status 2 hotmiss diff a b --fail-on DLmr
    expect_status 2 hotmiss diff a
}

test_csv_of_a_diff_warns_of_other_caches_and_of_rates() {
    for kind in before other-caches; do "$BUILD/tests/screen/fixture" $kind $kind.hms; done
    expect_status 0 hotmiss diff before.hms other-caches.hms --format csv
    expect_match '^hotmiss: Cache geometry differs: .*l2=512K:8 in A, .*l2=1024K:8 in B' stderr
    expect_match 'per second' stderr
    expect_status 0 hotmiss diff before.hms before.hms --format csv
    expect_no_match . stderr
}

test_a_few_folded_samples_are_no_change() {
    printf 'main;few 10\nmain;many 1000\n' >a.folded
    printf 'main;few 14\nmain;many 500\nmain;stray 1\n' >b.folded
    hotmiss diff a.folded b.folded >table
    expect_match '^many .* lower' table
    expect_match '^few .* noise' table
    expect_match '^stray .* noise' table
}

test_bare_diff_compares_the_last_two_live_runs() {
    expect_status 125 hotmiss diff
    expect_match 'no live run is kept' stderr
    for rounds in 1 2 3; do
        screen_start 80x24 "hotmiss --engine timer -- $PROGRAMS/sample small $rounds"
        screen_wait 'exited'
        screen_keys q
        screen_wait '\[exit 0\]'
    done
    hotmiss diff >text
    expect_match '^A: .*small 2' text
    expect_match '^B: .*small 3' text
}

test_conflicts_need_replay() {
    counts run chase:100:90
    expect_status 125 hotmiss report run --conflicts
    expect_match 'has none; .*--engine replay' stderr
    expect_status 2 hotmiss report run --conflicts --summary
}
