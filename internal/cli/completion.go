package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/history"
	"safesh/internal/text"
	"safesh/shell/hooks"
)

// An offer is what may stand at the cursor. The three shells only show it.
type offer struct {
	kind offerKind
	// words has each candidate, with its description if it has one.
	words map[string]string
}

type offerKind string

const (
	plainWords offerKind = "words"
	// keptWords are IDs, and paths that may no longer exist. A folder's ends in a slash.
	keptWords offerKind = "kept"
	// The shell finds these itself.
	anyFiles    offerKind = "files"
	anyPrograms offerKind = "programs"
)

// A completer offers an operand, given those before it and what has been typed of it.
type completer func(earlier []string, word string) offer

func runCompletion(c *call) error {
	if last := len(c.args) - 1; last > 0 && c.args[0] == "--words" {
		printOffer(c.args[1:last], c.args[last])
		return nil
	}
	if err := c.parse(); err != nil {
		return err
	}
	shell := hooks.Named(c.args[0])
	if shell == nil {
		return c.misuse("there is no completion for " + text.Show(c.args[0]))
	}
	return printResult(shell.Completion())
}

func printOffer(before []string, word string) {
	o := complete(before, word)
	fmt.Println(o.kind)
	for _, candidate := range slices.Sorted(maps.Keys(o.words)) {
		if candidate != "" && strings.HasPrefix(candidate, word) && !strings.ContainsAny(candidate, "\t\n") {
			fmt.Println(strings.TrimSuffix(candidate+"\t"+o.words[candidate], "\t"))
		}
	}
}

// complete offers what may follow some words of safesh's own command line.
func complete(before []string, word string) offer {
	if len(before) == 0 && strings.Contains(word, "/") {
		return offer{kind: anyFiles}
	}
	if len(before) == 0 || before[0] == "help" {
		words := map[string]string{"--ask": "Ask y/N at the prompt", "-c": "Run one line", "-l": "Be a login shell"}
		for _, c := range commands() {
			words[c.name] = firstSentence(c.summary)
		}
		return offer{plainWords, words}
	}
	if c, ok := commandNamed(before[0]); ok {
		return c.complete(before[1:], word)
	}
	return offer{kind: anyFiles}
}

func (c command) complete(before []string, word string) offer {
	options := map[string]string{}
	values := map[string]string{} // the name of the value that each option takes, or ""
	for _, o := range c.options {
		options[o.name()] = firstSentence(o.help)
		_, values[o.name()], _ = strings.Cut(o.spelling, " ")
	}
	var operands []string
	for i := 0; i < len(before); i++ {
		if value := values[before[i]]; value != "" {
			i++
			if i == len(before) {
				return offerValue(value)
			}
		} else if !strings.HasPrefix(before[i], "-") {
			operands = append(operands, before[i])
		}
	}
	if c.operands != nil && !strings.HasPrefix(word, "-") {
		return c.operands(operands, word)
	}
	return offer{plainWords, options}
}

func offerValue(name string) offer {
	switch name {
	case "AGE":
		return oneOf("1h|1d|7d")(nil, "")
	case "WHEN":
		o := oneOf("10m|1h|24h")(nil, "")
		maps.Copy(o.words, stepsHere(history.New(openStore())))
		return o
	}
	return offer{kind: anyFiles}
}

func firstSentence(help string) string {
	sentence, _, _ := strings.Cut(help+" ", ". ")
	return sentence
}

// oneOf offers a single operand from a list such as a|b|c.
func oneOf(list string) completer {
	return func(earlier []string, _ string) offer {
		o := offer{plainWords, map[string]string{}}
		for word := range strings.SplitSeq(list, "|") {
			if len(earlier) == 0 {
				o.words[word] = ""
			}
		}
		return o
	}
}

func programs(earlier []string, _ string) offer {
	if len(earlier) > 0 {
		return offer{kind: anyFiles}
	}
	return offer{kind: anyPrograms}
}

func requests([]string, string) offer {
	o := offer{plainWords, map[string]string{}}
	for _, w := range newGate().Pending() {
		o.words[string(w.ID)] = describeCommand(w.Command)
	}
	return o
}

func describeCommand(command string) string { return text.Fit(text.Escape(command), 60) }

// offeredSteps bounds how far back a completion reads.
const offeredSteps = 200

// stepsAndPaths offers what steps have changed in the folder that is being typed, and an ID as the first operand.
func stepsAndPaths(earlier []string, word string) offer {
	h := history.New(openStore())
	o := offer{keptWords, map[string]string{}}
	spelled := word[:strings.LastIndexByte(word, '/')+1]
	if len(earlier) == 0 && spelled == "" {
		o.words = stepsHere(h)
	}
	folder := spelled + "."
	if strings.HasPrefix(folder, "~/") {
		folder = state.Home() + folder[1:]
	}
	dir := recordedPath(h, folder)
	id := ""
	if len(earlier) > 0 && places.IsID(earlier[0]) {
		id = earlier[0]
	}
	for _, step := range first(h.At(dir), offeredSteps) {
		header := step.Header()
		isAsked := id == "" || isPartOf(header, id) || slices.Contains(header.Aliases, id)
		if isAsked && !step.Undone && !header.IsUndo() {
			for _, name := range namesIn(h, step.Step, dir) {
				o.words[spelled+name] = ""
			}
		}
	}
	return o
}

// stepsHere describes the IDs of the latest steps in this project, and of their runs and turns.
func stepsHere(h *history.History) map[string]string {
	const most = 20
	ids := map[string]string{}
	for _, r := range first(h.Records(), offeredSteps) {
		if len(ids) >= most {
			break
		}
		if r.Meant && isListed(h, r) && !h.IsUndone(r) {
			ids[r.Run] = "a run of " + describeCommand(r.Agent)
			ids[r.Turn] = "a prompt to " + describeCommand(r.Agent)
			ids[r.ID] = describeCommand(string(r.Command))
		}
	}
	return ids
}

// namesIn lists the entries of a folder at or below which a step changed something.
func namesIn(h *history.History, step history.Step, dir string) (names []string) {
	add := func(c history.Change) {
		rest, isInside := strings.CutPrefix(c.Path, fsx.Join(dir, ""))
		name, _, hasMore := strings.Cut(rest, "/")
		if hasMore || c.Before.Mode.IsDir() {
			name += "/"
		}
		if isInside && name != ".git/" {
			names = append(names, name)
		}
	}
	operations, _ := h.Operations(step.Records, dir)
	for _, o := range operations {
		add(o.Change)
		if o.Path == dir {
			for _, c := range history.Entries(h.Store, o.Change) {
				add(c)
			}
		}
	}
	return names
}
