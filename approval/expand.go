package approval

import (
	"os"
	"slices"
	"strings"

	"safesh/intercept"
	"safesh/internal/env/state"
	"safesh/internal/steering"
	"safesh/internal/text"
	"safesh/snapshot"
)

// An expandContext is where, and under which options, words are expanded.
type expandContext struct {
	dir     string
	options intercept.Options
}

// A patternKey is a pattern in its context.
type patternKey struct {
	expandContext
	pattern string
}

// resolvable reports whether it is certain what a word names, even if it is
// written in a way that is refused. A call that is not reviewed is not refused for its variables,
// and may never reach the guard, so those that are known have to be looked at.
func (p *plan) resolvable(call *intercept.Call, word intercept.Word) bool {
	switch word.Obstacle.Cause {
	case 0:
		return true
	case intercept.Braces:
		return word.Spelled != ""
	case intercept.Expansion:
		return word.Spelled != "" && !p.reviews(call.Rm)
	}
	return false
}

// expandOperands has bash expand the calls' wildcards and tildes, once for each context.
func (p *plan) expandOperands(calls []int) (map[patternKey][]string, error) {
	patterns := map[expandContext][]string{}
	expanded := map[patternKey][]string{}
	for _, i := range calls {
		call := p.analysis.Calls[i]
		for _, word := range call.Operands {
			at := patternKey{expandContext{call.Dir, call.Options}, word.Pattern}
			if _, listed := expanded[at]; !listed && word.Pattern != "" && p.resolvable(&call, word) {
				expanded[at] = nil
				patterns[at.expandContext] = append(patterns[at.expandContext], word.Pattern)
			}
		}
	}
	for at, words := range patterns {
		results, err := p.expand(at, words)
		if err != nil {
			return nil, err
		}
		for i, word := range words {
			expanded[patternKey{at, word}] = results[i]
		}
	}
	return expanded, nil
}

func (p *plan) expand(at expandContext, words []string) ([][]string, error) {
	bash, err := state.Bash()
	if err != nil {
		return nil, err
	}
	shell := snapshot.Shell{Bash: bash, Dir: at.dir, Options: at.options.Names()}
	if _, err := os.Stat(at.dir); err != nil {
		// Unknown, so the words are absolute; or deleted, so no relative word matches.
		shell.Dir = "/"
		words = slices.Clone(words)
		for i, word := range words {
			if at.dir != "" && !strings.HasPrefix(strings.TrimLeft(word, "$'"), "/") && word[0] != '~' {
				words[i] = text.Quote(at.dir+"/") + word
			}
		}
	}
	for _, name := range steering.Variables(steering.Tilde | steering.Locale) {
		if value := p.line.getenv(name); value != "" {
			shell.Env = append(shell.Env, name+"="+value)
		}
	}
	// Bash disregards a GLOBIGNORE that it only inherited; setting it turns dotglob on.
	if slices.Contains(p.line.Options, "dotglob") || p.line.getenv("GLOBIGNORE") != os.Getenv("GLOBIGNORE") {
		shell.GlobIgnore = p.line.getenv("GLOBIGNORE")
	}
	return shell.Expand(words)
}

// maxExpandedMoves bounds the operands of cd that are expanded for one line, since each starts a bash.
const maxExpandedMoves = 32

// chdir is the line's intercept.Shell.Chdir.
func (p *plan) chdir(move intercept.Move) (string, bool) {
	target := move.Target.Text
	home := p.line.getenv("HOME")
	fromHome := move.Target.Pattern == "~" || strings.HasPrefix(move.Target.Pattern, "~/")
	switch {
	case fromHome && home != "" && !move.Target.Glob:
		target = home + target[1:]
	case move.Target.Pattern != "":
		p.expandedMoves++
		if p.expandedMoves > maxExpandedMoves || (move.From == "" && move.Target.Obstacle.Cause != 0) {
			return "", false
		}
		results, err := p.expand(expandContext{move.From, move.Options}, []string{move.Target.Pattern})
		if err != nil || len(results[0]) != 1 {
			return "", false
		}
		target = results[0][0]
	}
	return snapshot.Chdir(move.From, target, move.CDPath, move.Options.Has("physical"))
}
