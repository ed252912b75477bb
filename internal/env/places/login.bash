# The BASH_ENV of a program that starts a login shell. Bash reads it after the
# profile, which may have reset PATH. safesh fills in the word between at signs.
# shellcheck disable=SC2123
{
	if shopt -q login_shell && [[ ${PATH-}: != @GUARD@:* ]]; then
		PATH=@GUARD@:$PATH
	fi
} 2>/dev/null
