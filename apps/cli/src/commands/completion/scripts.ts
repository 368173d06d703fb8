// Each script asks `tranche __complete`, so a saved one never lags behind the commands. The answer's first
// line is `files` or `words`. Each further line is a word, and after a tab what it means.
import type { Shell } from './shells.js';

// Bash breaks words at "=" and ":", and replaces only the part after the last. macOS has bash 3.2.
const BASH = String.raw`_tranche() {
  local words=() index=0 i word last='' kind line
  for ((i = 1; i < @{#COMP_WORDS[@]}; i++)); do
    word=@{COMP_WORDS[i]}
    if [[ $i -gt 1 && ($word == [=:] || $last == [=:]) ]]; then
      words[@{#words[@]} - 1]+=$word
    else
      words+=("$word")
    fi
    last=$word
    if [[ $i -eq $COMP_CWORD ]]; then index=$((@{#words[@]} - 1)); fi
  done
  local kept=@{words[index]%"@{words[index]##*[=:]}"}
  COMPREPLY=()
  {
    read -r kind
    while IFS=$'\t' read -r word line; do COMPREPLY+=("@{word#"$kept"}"); done
  } < <(tranche __complete -- "$index" "@{words[@]}" 2>/dev/null </dev/null)
  if [[ $kind == words ]]; then compopt +o default 2>/dev/null; fi
  return 0
}
complete -o default -F _tranche tranche
`;

const ZSH = String.raw`#compdef tranche
_tranche() {
  local -a lines described
  local line
  lines=("@{(@f)$(tranche __complete -- $((CURRENT - 2)) "@{(@Q)words[2,-1]}" 2>/dev/null </dev/null)}")
  if [[ $lines[1] == files ]]; then
    compset -P '--*='
    _files
    return
  fi
  for line in @{lines[2,-1]}; do described+=("@{@{line//:/\\:}/$'\t'/:}"); done
  _describe tranche described
}
if [[ $funcstack[1] == _tranche ]]; then
  _tranche "$@"
else
  (( $+functions[compdef] )) || { autoload -U compinit && compinit }
  compdef _tranche tranche
fi
`;

const FISH = String.raw`function __tranche_complete
    set -l before (commandline -opc)
    set -l current (commandline -ct)
    set -l after (commandline -op)
    set -e after[1..(count $before (string match -rv '^$' -- $current))]
    set -e before[1]
    set -l lines (tranche __complete -- (count $before) $before "$current" $after 2>/dev/null </dev/null)
    if test "$lines[1]" = files
        __fish_complete_path "$current"
    else
        string join \n -- $lines[2..]
    end
end
complete -c tranche -f -a '(__tranche_complete)'
`;

/** A shell's own dollar and brace would end a JavaScript template, so the scripts above have `@{`. */
const expansions = (script: string): string => script.replaceAll('@{', '${');

export const SCRIPTS: Record<Shell, string> = { bash: expansions(BASH), zsh: expansions(ZSH), fish: FISH };
