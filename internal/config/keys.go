package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"safesh/intercept"
)

const (
	settingKeys = "ttl, max_entries, guard, approve, dynamic, strict, protect, skip_review, " +
		"keep, keep_max, watch, copy_max, notice, packs"
	ruleKeys = "id, command, flags, operands, action, message"
)

// setKey applies one setting. A project's value counts only if it is no looser.
func (f *file) setKey(key string, v value, line int) (err error) {
	old, next := *f.settings, *f.settings
	looser := false
	switch key {
	case "ttl":
		if next.TTL, err = v.duration(); err == nil && next.TTL == 0 {
			err = errors.New("must be longer than 0s")
		}
		looser = next.TTL > old.TTL
	case "max_entries":
		next.MaxEntries, err = v.count()
		looser = next.MaxEntries > old.MaxEntries
	case "guard":
		next.Guard, looser, err = choose(v, old.Guard, GuardFinal, GuardRecursiveForce, GuardRecursive)
	case "approve":
		next.Approve, looser, err = choose(v, old.Approve, ApproveRetry, ApproveAsk, ApprovePerson)
	case "dynamic":
		next.Dynamic, looser, err = choose(v, old.Dynamic, DynamicRuntime, DynamicDeny)
	case "strict":
		next.Strict, err = v.boolean()
		looser = old.Strict && !next.Strict
	case "protect":
		var paths []string
		paths, err = f.protected(v)
		next.Protect = slices.Concat(old.Protect, paths)
	case "skip_review":
		next.SkipReview, err = f.patterns(v)
		looser = slices.ContainsFunc(next.SkipReview, func(p string) bool { return !slices.Contains(old.SkipReview, p) })
	case "keep": // the holding area is the user's, and serves every project
		next.Keep, err = v.duration()
		looser = next.Keep != old.Keep
	case "keep_max":
		next.KeepMax, err = v.size()
		next.Capped = old.Capped || !f.project
		looser = next.KeepMax != old.KeepMax
	case "watch": // a project can neither turn it off, nor stop sudo by turning it on
		next.Watch, _, err = choose(v, old.Watch, WatchOff, WatchAuto, WatchOn)
		looser = next.Watch != old.Watch
	case "copy_max":
		next.CopyMax, err = v.size()
		looser = next.CopyMax != old.CopyMax
	case "notice":
		next.Notice, looser, err = choose(v, old.Notice, NoticeNever, NoticeAuto, NoticeAlways)
	case "packs":
		var rules []intercept.Rule
		rules, err = packs(v)
		next.Rules = slices.Concat(old.Rules, rules)
	default:
		return fmt.Errorf("unknown key %q: the keys are %s", key, settingKeys)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s %w", key, err)
	case f.project && looser:
		f.settings.Ignored = append(slices.Clip(old.Ignored), &Fault{f.path, line, key + " is ignored: a project's file can only tighten"})
	default:
		*f.settings = next
	}
	return nil
}

// choose reads one of some words, which are listed from the loosest on.
func choose[T ~string](v value, old T, words ...T) (word T, looser bool, err error) {
	text, _ := v.text()
	at := slices.Index(words, T(strings.ToLower(strings.TrimSpace(text))))
	if at < 0 {
		return old, false, v.wrong(fmt.Sprintf("one of %q", words))
	}
	return words[at], at < slices.Index(words, old), nil
}

func (f *file) expandHome(path string) string {
	for _, home := range []string{"~", "$HOME", "${HOME}"} {
		if rest, ok := strings.CutPrefix(path, home); ok && (rest == "" || rest[0] == '/') {
			return f.settings.home + rest
		}
	}
	return path
}

func (f *file) protected(v value) ([]string, error) {
	paths, err := v.texts()
	for i := 0; i < len(paths) && err == nil; i++ {
		paths[i], err = f.protectedPath(paths[i])
	}
	return paths, err
}

// protectedPath reads a path, which in a project's file may be relative to it.
func (f *file) protectedPath(path string) (string, error) {
	path = f.expandHome(path)
	switch {
	case filepath.IsAbs(path):
		return filepath.Clean(path), nil
	case f.project && path != "":
		return filepath.Join(filepath.Dir(f.path), path), nil
	}
	return "", fmt.Errorf("needs paths that start with / or ~/, not %q", path)
}

func (f *file) patterns(v value) ([]string, error) {
	list, err := v.texts()
	for i, pattern := range list {
		if _, err := filepath.Match(pattern, ""); err != nil || pattern == "" {
			return nil, fmt.Errorf("has %q, which is not a path pattern", pattern)
		}
		list[i] = f.expandHome(pattern)
	}
	return list, err
}

func packs(v value) (rules []intercept.Rule, err error) {
	names, err := v.texts()
	for _, name := range names {
		pack := intercept.Pack(strings.ToLower(name))
		if pack == nil {
			return nil, fmt.Errorf(`has %q, but the packs are "git" and "system"`, name)
		}
		rules = append(rules, pack...)
	}
	return rules, err
}

func setRuleKey(rule *intercept.Rule, key string, v value) (err error) {
	switch key {
	case "id":
		rule.ID, err = v.text()
	case "command":
		rule.Command, err = v.text()
		rule.Command = strings.Join(strings.Fields(rule.Command), " ")
		if strings.Contains(" "+rule.Command, " -") {
			err = errors.New("cannot hold flags: list them under flags")
		}
	case "flags":
		rule.Flags, err = v.flagSets()
	case "operands":
		rule.Operands, err = v.texts()
	case "action":
		rule.Action, _, err = choose(v, rule.Action, intercept.ActionDeny, intercept.ActionReview)
	case "message":
		rule.Message, err = v.text()
	default:
		if slices.Contains(strings.Split(settingKeys, ", "), key) {
			return fmt.Errorf("%s is inside a [[rule]]: move it above the first one", key)
		}
		return fmt.Errorf("unknown key %q: a rule has %s", key, ruleKeys)
	}
	if err != nil {
		return fmt.Errorf("%s %w", key, err)
	}
	return nil
}
