package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/text"
	"safesh/shell/internal/judge"
)

// The comment at the end of the line says what came with it, and so has to go with it.
const (
	mark        = "# from safesh setup"
	withNewline = ", with the newline before it"
	withFile    = ", with this file"
)

// An Edit is a change to a shell's start-up file.
type Edit struct {
	Path string
	// Line is what is added or removed. It is "" if the file is as it should be already.
	Line string
	// ByHand is set if the file loads the hook with a line that set-up did not write.
	ByHand bool

	before, after string
	// own is the line that set-up has written in before, with its newline.
	own                    string
	isMissing, removesFile bool
}

// Add plans to have the start-up file load the hook.
func (s *Shell) Add() (Edit, error) {
	e, err := s.readStartup()
	if err != nil || e.ByHand {
		return e, err
	}
	program, _ := state.InstalledProgram()
	if err := state.CheckLasts(program); err != nil {
		return e, err
	}
	line := s.loaderLine() + " " + mark
	switch {
	case e.own != "": // the program may have moved
		_, note, _ := strings.Cut(e.own, mark)
		e.after = strings.Replace(e.before, e.own, line+note, 1)
	case e.isMissing:
		e.after = line + withFile + "\n"
	case e.before != "" && !strings.HasSuffix(e.before, "\n"):
		e.after = e.before + "\n" + line + withNewline + "\n"
	default:
		e.after = e.before + line + "\n"
	}
	if e.after != e.before {
		e.Line = line
	}
	return e, nil
}

// Remove plans to take out what Add has put in.
func (s *Shell) Remove() (Edit, error) {
	e, err := s.readStartup()
	if err != nil || e.own == "" {
		return e, err
	}
	e.Line = strings.TrimSpace(e.own)
	e.after = strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(e.before)), s.isOwn), "")
	if strings.HasSuffix(e.Line, withNewline) && len(e.after) == strings.Index(e.before, e.own) {
		e.after = strings.TrimSuffix(e.after, "\n")
	}
	if isBash(e.before) && !isBash(e.after) { // its user has put it in a block, which must not be empty
		e.after = strings.ReplaceAll(e.before, e.Line, ":")
	}
	e.removesFile = strings.HasSuffix(e.Line, withFile) && e.after == ""
	return e, nil
}

// IsSetUp reports whether the start-up file loads the hook.
func (s *Shell) IsSetUp() bool {
	e, _ := s.readStartup()
	return e.own != "" || e.ByHand
}

// ProfileInTheWay returns a login shell's file if that does not lead to the hook, or else "", and a line for it.
func (s *Shell) ProfileInTheWay() (path, line string) {
	if len(s.profiles) == 0 {
		return "", ""
	}
	inHome := func(name string) string { return filepath.Join(state.Home(), name) }
	first := slices.IndexFunc(s.profiles, func(name string) bool {
		_, err := os.Stat(inHome(name))
		return err == nil
	})
	profile, startup := s.profiles[max(first, 0)], s.startupFile()
	leadsThere := func(name string) bool {
		content, _ := os.ReadFile(inHome(name))
		return mentions(inHome(name), filepath.Base(startup)) || slices.ContainsFunc(strings.Split(string(content), "\n"), s.loadsHook)
	}
	switch {
	case leadsThere(profile), mentions(inHome(profile), ".profile") && leadsThere(".profile"):
		return "", ""
	case mentions(startup, profile): // they would read each other for ever
		return inHome(profile), s.loaderLine()
	}
	return inHome(profile), ". " + text.Show(startup)
}

// loaderLine names the program by its path, unless PATH has it.
func (s *Shell) loaderLine() string {
	program, isOnPath := state.InstalledProgram()
	if isOnPath {
		return strings.ReplaceAll(s.loader, "@SAFESH@", "safesh")
	}
	return strings.ReplaceAll(s.loader, "@SAFESH@", s.quote(program))
}

// mentions reports whether a start-up file has another's name outside its comments.
func mentions(path, name string) bool {
	content, _ := os.ReadFile(path) // a shell could not read it either
	for line := range strings.Lines(string(content)) {
		code, _, _ := strings.Cut(" "+strings.TrimSpace(line), " #")
		if slices.Contains(strings.FieldsFunc(code, func(c rune) bool { return strings.ContainsRune(" \t/;&|(){},\"'", c) }), name) {
			return true
		}
	}
	return false
}

func isBash(code string) bool {
	_, err := judge.Parse(code)
	return err == nil
}

func (s *Shell) readStartup() (Edit, error) {
	path := s.startupFile()
	data, err := os.ReadFile(path)
	e := Edit{Path: path, before: string(data), isMissing: errors.Is(err, fs.ErrNotExist) && !fsx.Exists(path)}
	if err != nil && !e.isMissing {
		return Edit{Path: path}, fmt.Errorf("read the start-up file: %w", err)
	}
	for line := range strings.Lines(e.before) {
		if s.isOwn(line) {
			e.own = cmp.Or(e.own, line)
		} else if s.loadsHook(line) {
			e.ByHand = true
		}
	}
	return e, nil
}

func (s *Shell) loadsHook(line string) bool {
	code, _, _ := strings.Cut(line, "#")
	return strings.Contains(strings.NewReplacer(`"`, "", "'", "").Replace(code), "safesh init "+s.Name)
}

// isOwn is true of a line as Add wrote it, even in a comment. It is false once that has been added to or reformatted.
func (s *Shell) isOwn(line string) bool {
	start, _, _ := strings.Cut(s.loader, "@SAFESH@")
	end := s.loader[strings.LastIndex(s.loader, "@SAFESH@")+len("@SAFESH@"):]
	code, _, isMarked := strings.Cut(strings.TrimLeft(line, " \t#"), " "+mark)
	hasOnlyLoader := strings.Count(code, ";") == strings.Count(s.loader, ";")
	return isMarked && hasOnlyLoader && strings.HasPrefix(code, start) && strings.HasSuffix(code, end)
}

// Apply writes in place, so that the file keeps its links, owner and mode. It writes only
// from the first byte that differs, which as a rule is the end.
func (e Edit) Apply() error {
	switch {
	case e.Line == "":
		return nil
	case e.removesFile:
		return os.Remove(e.Path)
	}
	if err := os.MkdirAll(filepath.Dir(e.Path), 0o700); err != nil {
		return fmt.Errorf("make a folder for the start-up file: %w", err)
	}
	file, err := os.OpenFile(e.Path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return fmt.Errorf("change the start-up file: %w", err)
	}
	same := 0
	for same < min(len(e.before), len(e.after)) && e.before[same] == e.after[same] {
		same++
	}
	rewrite := func(content string) error {
		if _, err := file.WriteAt([]byte(content[same:]), int64(same)); err != nil {
			return err
		}
		return file.Truncate(int64(len(content)))
	}
	if err = rewrite(e.after); err != nil {
		_ = rewrite(e.before) // half a line would break the shell's start
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("change the start-up file: %w", err)
	}
	return nil
}
