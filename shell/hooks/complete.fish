# Completion of safesh in fish. complete.bash describes what safesh answers.
function __safesh_complete
	set --local words (commandline --current-process --cut-at-cursor --tokenize)
	set --local word (commandline --current-token --cut-at-cursor)
	set --local plain (string unescape -- "$word")
	set --local answer (command $words[1] completion --words $words[2..] "$plain" 2>/dev/null)
	switch "$answer[1]"
		case programs
			__fish_complete_command
		case files
			__fish_complete_path "$word"
		case '*'
			string join \n -- $answer[2..]
	end
end
complete --erase --command safesh
complete --command safesh --no-files --arguments '(__safesh_complete)'
