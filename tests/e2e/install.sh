# Installing and packing, from the build that is being tested.

run_make() { env -u MAKEFLAGS -u MAKELEVEL make -s -C "$ROOT" BUILD="$BUILD" -o all "$@" >made; }

# does_the_job HOTMISS: as an ordinary user, with what --objects loads.
does_the_job() {
    cp "$PROGRAMS/sample" .
    chmod -R a+rwX "$WORK"
    # On a busy machine one short run may end before a window has met the chase.
    misses_in_a_heap_block() {
        as_user "$1" record --objects -o run.hms -- ./sample large 40 >/dev/null &&
            as_user "$1" report run.hms --by function,object --columns l2-miss --format csv >table || fail "$1 failed"
        grep -Eq '^chase,sample,main:[0-9]+,heap,.*,[1-9][0-9]*,[0-9]+,[0-9]+,modelled$' table
    }
    eventually misses_in_a_heap_block "$1" || fail "$(cat table)"
}

test_install_and_uninstall() {
    run_make install DESTDIR="$PWD/a stage" PREFIX=/opt/tools
    local file
    for file in lib/hotmiss/libhotmiss-preload.so include/hotmiss/task.h share/hotmiss/themes/dark.theme \
        share/man/man1/hotmiss-export.1 share/man/man5/hotmiss-session.5; do
        [ -f "a stage/opt/tools/$file" ] || fail "no $file"
    done
    mv "a stage/opt/tools" moved
    does_the_job moved/bin/hotmiss
    mv moved "a stage/opt/tools"
    run_make uninstall DESTDIR="$PWD/a stage" PREFIX=/opt/tools
    [ -z "$(find "a stage" -type f -o -name '*hotmiss*')" ]
}

test_the_bundle_uses_no_library_of_its_host() {
    run_make bundle PACKED="$PWD"
    tar -xzf hotmiss-*.tar.gz
    does_the_job hotmiss-*/bin/hotmiss
    mv hotmiss-*/ "some where"
    ln -s "some where/bin/hotmiss" link
    LD_DEBUG=libs ./link --version 2>&1 | grep 'calling init' >loaded
    expect_match 'some where/.*libZydis' loaded
    [ -z "$(grep -v 'some where/' loaded)" ] || fail "from the host: $(cat loaded)"
}

test_the_package_names_its_libraries() {
    run_make deb PACKED="$PWD"
    dpkg-deb --field hotmiss_*.deb Depends >depends
    expect_match 'libdw1 .*libglib2.0-0.*libzydis4' depends
    dpkg-deb --extract hotmiss_*.deb root
    [ "$(root/usr/bin/hotmiss --version)" = "$(hotmiss --version)" ]
}

test_completions_in_each_shell() {
    run_make install PREFIX="$PWD/prefix"
    : >run.hms
    cat >bashrc <<END
PS1='ready> '; . /usr/share/bash-completion/bash_completion; . $PWD/prefix/share/bash-completion/completions/hotmiss
END
    echo "PS1='ready> '; fpath+=$PWD/prefix/share/zsh/site-functions; autoload compinit; compinit -u -D" >home/.zshrc
    local shell typed wanted
    for shell in 'bash --rcfile bashrc' 'zsh -d' fish; do
        [ "$shell" = fish ] || { screen_start 100x20 "$shell" && screen_wait 'ready>'; }
        while IFS='|' read -r typed wanted; do
            if [ "$shell" = fish ]; then
                fish --no-config -c "source prefix/share/fish/vendor_completions.d/hotmiss.fish; complete -C 'hotmiss $typed'" >offered
                expect_match "^$wanted" offered
            else
                screen_keys C-u "hotmiss $typed" Tab
                screen_wait "hotmiss ${typed%"${typed##* }"}$wanted"
            fi
        done <<'END'
expo|export
report ru|run.hms
report --sta|--stacks
export --format pp|pprof
record -- mkfif|mkfifo
END
    done
}
