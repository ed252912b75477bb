# The hook for fish. safesh fills in the words between at signs.

# Says what is about to run. The functions that come with fish, such as ls and cd, do what their names say.
function __safesh_describe
	set --local kind ''
	string match --quiet -- ' *' $argv[1]; or test -n "$fish_private_mode"; and set kind private
	printf '%s\0' $argv[1] $kind ''
	for __safesh_word in (string sub --length 4000 -- $argv[1] | string match --all --regex '[A-Za-z_][A-Za-z0-9_]*')
		if functions --query $__safesh_word
			set --local file (functions --details $__safesh_word)
			string match --quiet -- "$__fish_data_dir/*" $file
			or string match --quiet -- 'embedded:*' $file
			or printf '%s\0' $__safesh_word
		end
		if set --query $__safesh_word; and string match --quiet -- "*\$*$__safesh_word*" $argv[1]
			printf "$__safesh_word=%s\0" $$__safesh_word
		end
	end
end

function __safesh_begin --on-event fish_preexec
	test -x @SAFESH@; or return 0
	# After exec, or a second reading of this, the session goes on.
	if test "$SAFESH_SHELL" != $fish_pid
		for pair in SAFESH_SHELL=$fish_pid @EXPORTS@
			set --global --export (string split --max 1 = $pair)
		end
	end
	if test "$PATH[1]" != @GUARD@
		while set --local at (contains --index -- @GUARD@ $PATH)
			set --erase PATH[$at]
		end
		set --global --export --prepend PATH @GUARD@
	end
	set --global --export SAFESH_LINE unknown
	__safesh_describe $argv[1] | @SAFESH@ init fish --begin $fish_pid | read --local --null --delimiter ' ' names_rm origin
	or return 0
	set --global --export SAFESH_TYPED_RM "$names_rm"
	set --global --export SAFESH_LINE "$origin"
end

# A line that has replaced the shell with another fish has no fish_postexec.
function __safesh_end --on-event fish_postexec --on-event fish_prompt
	test -n "$SAFESH_LINE"; and test "$SAFESH_SHELL" = $fish_pid; or return 0
	set --local line $SAFESH_LINE
	set --global --export SAFESH_TYPED_RM 0
	set --global --export SAFESH_LINE ''
	test -x @SAFESH@; and SAFESH_LINE=$line @SAFESH@ init fish --end
end

