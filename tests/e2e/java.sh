# A stock JVM's methods are named, with no flag and no attach.
source "$ROOT/tests/support/stacks.sh"

JAVA=(java -XX:+UseSerialGC -XX:-UsePerfData)
compile() { javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -d . "$ROOT/tests/names/Boxes.java"; }

test_methods_are_named_and_pair_up_in_a_diff() {
    compile
    for order in ordered shuffled; do
        record_until 'seen "Boxes.walk" l2-miss' --engine replay -- "${JAVA[@]}" Boxes $order >output
        expect_match '^done$' output
        expect_share 95 100 'JavaMain;.*Boxes.main\(String\[\]\);Boxes.walk\(List\)' 'Boxes.walk'
        mv run.hms $order.hms
    done
    hotmiss diff ordered.hms shuffled.hms --format csv >table
    expect_true "$(cell table 'Boxes.walk(List)' 'l2-miss a') > 0 && $(cell table 'Boxes.walk(List)' 'l2-miss b') > 0"
}

test_jvm_that_is_starting_and_has_attach_disabled() {
    compile
    "${JAVA[@]}" -XX:+DisableAttachMechanism -Xrs Boxes ordered >output 2>&1 &
    local jvm=$!
    record_until 'seen "Boxes.main.*;Boxes.walk"' --engine timer -p $jvm
    wait $jvm
    [ "$(cat output)" = $'ready\ndone' ]
}
