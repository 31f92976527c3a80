set -l helper (status dirname)/../../hotmiss/complete

function __hotmiss_complete --inherit-variable helper
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    for line in ($helper $words "$word" 2>/dev/null)
        switch $line
            case :files
                __fish_complete_path "$word"
            case :hosts
                __fish_print_hostnames
            case ':commands*'
                set -e words[1..(string split ' ' $line)[2]]
                complete -C (string join ' ' -- (string escape -- $words) "$word")
            case '*'
                echo $line
        end
    end
end

complete -c hotmiss -f -a '(__hotmiss_complete)'
