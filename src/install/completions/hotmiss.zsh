#compdef hotmiss
local line helper=${functions_source[_hotmiss]:A:h}/../../hotmiss/complete
local -a candidates
for line in ${(f)"$($helper "${(@Q)words[1,CURRENT]}" 2>/dev/null)"}; do
    case $line in
    :files) _files ;;
    :hosts) _hosts ;;
    :commands*) shift ${line#* } words; ((CURRENT -= ${line#* })); _normal ;;
    *) candidates+=("${${line//:/\\:}/$'\t'/:}") ;;
    esac
done
((!$#candidates)) || _describe hotmiss candidates
((compstate[nmatches] > 0))
