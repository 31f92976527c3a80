# Runs the commands of docs/tutorial.md, and looks for what the text says they show.

test_the_tutorial_holds() {
    ln -s "$BUILD" build
    sed -n 's/^    \$ //p' "$ROOT/docs/tutorial.md" >commands
    local number=0 command
    while read -r command; do
        eval "$command" >"output.$((++number))" </dev/null
    done <commands

    output_of() { cat "output.$(grep -n -m 1 -F -- "$1" commands | cut -d: -f1)"; }
    output_of 'report large.hms --top' | grep -A 1 '^Function' | grep -q '^chase'
    output_of '--by object' | grep -A 1 '^Object' | grep -q '^main:.*irregular'
    output_of 'diff large.hms' | grep -Eq '^\[whole run\]( +[^ ]+){4} +lower'
    output_of 'matrix.hms --conflicts' | grep -q 'by 64 bytes'
    output_of 'diff matrix.hms' | grep -Eq '^multiply( +[^ ]+){5} +lower'
    output_of 'diff alone.hms' | grep -q '^follow'
}
