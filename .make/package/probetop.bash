# shellcheck shell=bash
# Completion for probetop in bash. The program works out what belongs at the cursor.

_probetop() {
	local kind word candidate
	COMPREPLY=()
	{
		read -r kind
		IFS= read -r word
		case $kind in
		words)
			# Readline replaces only what follows the last colon or equals sign, and quotes nothing.
			local kept=${word%"${2//\\/}"} typed=${COMP_LINE:0:COMP_POINT}
			while IFS= read -r candidate; do
				candidate=${candidate#"$kept"}
				[[ ${typed%"$2"} == *[\'\"] ]] || printf -v candidate %q "$candidate"
				COMPREPLY+=("$candidate")
			done
			;;
		files) compopt -o default ;;
		directories) compopt -o dirnames ;;
		commands)
			compopt -o default -o filenames
			mapfile -t COMPREPLY < <(compgen -c -- "$2")
			;;
		esac
	} < <("${1/#\~/$HOME}" --complete "${COMP_LINE:0:COMP_POINT}" "${COMP_LINE:COMP_POINT}" 2>/dev/null)
}

complete -F _probetop probetop
