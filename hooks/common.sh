# shellcheck shell=sh disable=SC2034,SC2154,SC2120
# What gitobo's client hooks share. Each decides in the shell whether there is anything to do,
# because starting Python costs more than the rest of a commit. Each ends with `exit 0`.

set -f
IFS=' 	
'

# Sets git_dir, common_dir and tip. Fails where there is no state.
find_state() {
	found=$(git rev-parse --git-dir --git-common-dir -q --verify refs/oboe/state 2>/dev/null) || return 1
	{ IFS= read -r git_dir; IFS= read -r common_dir; read -r tip; } <<EOF
$found
EOF
}

rebasing() {
	[ -d "$git_dir/rebase-merge" ] || [ -e "$git_dir/rebase-apply/rebasing" ]
}

# Sets messages.
has_trailers() {
	messages=$(git rev-list --no-walk --ignore-missing --format=%B "$@" -- 2>/dev/null)
	case $messages in
	*[Oo][Bb][Oo][Ee]-*:*) ;;
	*) return 1 ;;
	esac
}

# Sets git_words to the command line of the nearest git among our parents, which tells a hook little.
find_git_command() {
	pid=$PPID
	while [ "${pid:-0}" -gt 1 ]; do
		if [ -r "/proc/$pid/cmdline" ]; then
			IFS= read -r stat <"/proc/$pid/stat"
			stat=${stat##*) ? }
			git_words="${stat%% *} $(tr ' \t\n\0' '___ ' <"/proc/$pid/cmdline")"
		else
			git_words=$(ps -o ppid= -o args= -p "$pid") || return 1
		fi
		# shellcheck disable=SC2086
		set -- $git_words
		pid=${1-}
		case ${2-} in git | */git | *git.exe | *git-push | *git-commit) return 0 ;; esac
	done
	return 1
}

# An editor or a desktop client may have another PATH than the shell that installed the hooks.
oboe() {
	program=git-oboe
	if ! command -v git-oboe >/dev/null 2>&1; then
		[ -r "$here/program" ] && IFS= read -r program <"$here/program" && [ -x "$program" ] || return 0
	fi
	"$program" "$@"
}

sync_state() {
	oboe sync --timeout 20 "$@" </dev/null >/dev/null ||
		echo "warning: gitobo's state was not synced. Run \`git oboe sync\`." >&2
}
