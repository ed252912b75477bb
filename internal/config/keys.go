package config

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/fsx"
)

const settingKeys = "ttl, max_entries, guard, approve, dynamic, strict, protect, skip_review, " +
	"keep, keep_max, watch, copy_max, checkpoint, checkpoint_skip, notice, packs"

// set applies one setting. A project's value counts only if it is no looser.
func (f *file) set(e entry) (err error) {
	key, v := e.key, e.value
	old, next := f.settings, f.settings
	looser := false
	switch key {
	case "ttl":
		next.TTL, err = v.duration()
		if err == nil && next.TTL == 0 {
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
		next.Protect, err = f.protected(v)
	case "skip_review":
		next.SkipReview, err = f.patterns(v)
		looser = slices.ContainsFunc(next.SkipReview, func(p string) bool { return !slices.Contains(old.SkipReview, p) })
	case "keep": // the store is the user's, and serves every project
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
	case "checkpoint": // a project can neither escape them, nor have copied what the user would not
		next.Checkpoint, err = v.boolean()
		looser = next.Checkpoint != old.Checkpoint
	case "checkpoint_skip":
		next.CheckpointSkip, err = f.skipPatterns(v)
		looser = !slices.Equal(next.CheckpointSkip, old.CheckpointSkip)
	case "notice":
		next.Notice, looser, err = choose(v, old.Notice, NoticeNever, NoticeAuto, NoticeAlways)
	case "packs":
		next.Packs, err = withPacks(old.Packs, v)
	default:
		return fmt.Errorf("unknown key %q: the keys are %s", key, settingKeys)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s %w", key, err)
	case f.project && looser:
		f.settings.Ignored = append(slices.Clip(old.Ignored), &Fault{f.path, e.line, key + " is ignored: a project's file can only tighten"})
	default:
		f.settings = next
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

// protected adds paths to those so far. In a project's file they may be relative to it.
func (f *file) protected(v value) ([]string, error) {
	paths, err := v.texts()
	for i, path := range paths {
		switch path = f.expandHome(path); {
		case filepath.IsAbs(path):
			paths[i] = filepath.Clean(path)
		case f.project && path != "":
			paths[i] = filepath.Join(filepath.Dir(f.path), path)
		default:
			return nil, fmt.Errorf("needs paths that start with / or ~/, not %q", path)
		}
	}
	return slices.Concat(f.settings.Protect, paths), err
}

func (f *file) patterns(v value) ([]string, error) {
	list, err := v.texts()
	for i, pattern := range list {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return nil, fmt.Errorf("has %q, which is not a path pattern", pattern)
		}
		list[i] = f.expandHome(pattern)
	}
	return list, err
}

func (f *file) skipPatterns(v value) ([]string, error) {
	list, err := f.patterns(v)
	for i, pattern := range list {
		if _, inBraces, _ := strings.Cut(pattern, "{"); strings.Contains(inBraces, ",") {
			return nil, fmt.Errorf("has %q, but braces are not expanded: give each pattern by itself", pattern)
		}
		pattern = strings.ReplaceAll(pattern, "[!", "[^")
		list[i] = pattern
		if filepath.IsAbs(pattern) {
			if physical := fsx.Physical(pattern); physical != filepath.Clean(pattern) { // no path of a checkpoint has a link in it
				list = append(list, physical)
			}
		}
		if strings.HasPrefix(pattern, "!") {
			return nil, fmt.Errorf(`has %q, but there are no exceptions as in .gitignore: a name that starts with ! needs '\!' there`, pattern)
		}
		// As in .gitignore, /.env is the project's, unless the root has such a name.
		rest, isAbsolute := strings.CutPrefix(pattern, "/")
		if top, _, _ := strings.Cut(rest, "/"); isAbsolute && top != "**" {
			if matches, _ := filepath.Glob("/" + top); len(matches) == 0 {
				list = append(list, "."+pattern)
			}
		}
	}
	return list, err
}

// withPacks returns old with the packs that v names.
func withPacks(old []string, v value) ([]string, error) {
	names, err := v.texts()
	packs := slices.Clip(old)
	for _, name := range names {
		pack := strings.ToLower(name)
		if !slices.Contains(PackNames(), pack) {
			return nil, fmt.Errorf("has %q, but the packs are %q", name, PackNames())
		}
		if !slices.Contains(packs, pack) {
			packs = append(packs, pack)
		}
	}
	return packs, err
}
