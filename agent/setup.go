package agent

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"safesh/internal/state"
	"safesh/internal/text"
)

// A Change is one setting before and after, as JSON. "" means that it is absent.
type Change struct {
	Key      string
	Old, New string
}

// A Plan is what set-up would do. Making one changes nothing.
type Plan struct {
	Agent  *Agent
	Method Method
	// Remove is set if the plan takes safesh out again.
	Remove bool

	// File is the settings file, and Changes what happens in it.
	File    string
	Changes []Change
	// Backup is where the file is kept as it was, if the plan writes one.
	Backup string
	// Wanted is the setting to add by hand if the plan cannot be carried out.
	Wanted Change
	// HooksOff names a setting of the user's that turns every hook off.
	HooksOff string

	// Link is the link named bash that leads to Program, if the agent needs one.
	// LinkChanges is set if it has to be made, or removed.
	Link, Program string
	LinkChanges   bool
	// LinkIsLogin is set if the link stays because removing it would lock an
	// account out.
	LinkIsLogin bool

	before, after []byte // nil for a file that does not exist
}

// Empty reports whether there is nothing to do.
func (p *Plan) Empty() bool { return len(p.Changes) == 0 && !p.LinkChanges }

// PlanSetup works out how to guard the agent by a method that it has. With an
// error, the plan still says what to do by hand, as far as that is known.
func (a *Agent) PlanSetup(method Method) (*Plan, error) {
	p, err := a.newPlan()
	if err != nil {
		return p, err
	}
	p.Method = method
	if p.Program, err = installedProgram(); err != nil {
		return p, err
	}
	if method == ByHook {
		p.Link = ""
		p.Wanted = Change{Key: a.hook.key().String() + "[]", New: a.hook.group(a.hookCommand(p.Program))}
		return p, p.edit(p.addHook)
	}
	shell := p.Program
	if a.wantsBash {
		shell = p.Link
		target, _ := os.Readlink(p.Link)
		p.LinkChanges = target != p.Program
	}
	if a.shellKey == nil {
		return p, nil
	}
	p.Wanted = Change{Key: a.shellKey.String(), New: jsonString(shell)}
	return p, p.edit(p.addShell)
}

// PlanRemoval works out how to undo set-up, by whichever method it was done.
func (a *Agent) PlanRemoval() (*Plan, error) {
	p, err := a.newPlan()
	p.Remove = true
	if err != nil {
		return p, err
	}
	_, err = os.Readlink(p.Link)
	p.LinkIsLogin = err == nil && isLoginShell(p.Link)
	p.LinkChanges = err == nil && !p.LinkIsLogin
	// A file that wins over the one that set-up changed may have appeared since.
	for _, name := range a.files {
		p.File = filepath.Join(filepath.Dir(p.File), name)
		if err := p.edit(p.takeOut); err != nil || len(p.Changes) > 0 {
			return p, err
		}
	}
	return p, nil
}

func (a *Agent) newPlan() (*Plan, error) {
	p := &Plan{Agent: a}
	dir, err := a.folder.path()
	if err != nil {
		return p, err
	}
	// Root with a user's HOME would leave files there that the agent cannot read.
	if nearest, info := state.Nearest(dir); os.Geteuid() == 0 && info != nil && !state.Owned(info) {
		return p, errors.New(nearest + " belongs to another user: run this as that user, without sudo")
	}
	for _, name := range a.files {
		p.File = filepath.Join(dir, name)
		if _, err := os.Lstat(p.File); err == nil {
			break
		}
	}
	if a.wantsBash {
		p.Link = filepath.Join(dir, "safesh", "bash")
	}
	return p, nil
}

// installedProgram returns the path by which an agent should call safesh. A
// link on PATH is preferred, since it outlives an upgrade of what it leads to.
func installedProgram() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if strings.Contains(self, "/go-build") {
		return "", errors.New("this safesh is a temporary build: run `go install .`, then set up with the installed one")
	}
	if !utf8.ValidString(self) {
		return "", errors.New("the path of safesh is not UTF-8, so no settings file can hold it")
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path := filepath.Join(dir, "safesh")
		real, _ := filepath.EvalSymlinks(path)
		// The guard's own folder is state, which may be cleared at any time.
		if filepath.IsAbs(dir) && real == self && (path == self || !state.IsSafesh(filepath.Join(dir, "rm"))) {
			return path, nil
		}
	}
	return self, nil
}

// edit reads the settings file and applies change to it, in memory.
func (p *Plan) edit(change func(*document) error) error {
	var err error
	if p.before, err = readSettings(p.File); err != nil {
		return err
	}
	doc, err := parseDocument(p.before)
	if err != nil {
		return err
	}
	if !p.Remove && !p.Agent.comments && !doc.root.IsStandard() {
		return fmt.Errorf("it has a comment or a trailing comma, which %s does not read", p.Agent.Title)
	}
	if err := change(doc); err != nil {
		return err
	}
	p.after = doc.bytes()
	return nil
}

func (p *Plan) addShell(doc *document) error {
	old := doc.find(p.Agent.shellKey)
	if old != nil && jsonString(stringValue(old)) == p.Wanted.New {
		return nil
	}
	p.Changes = []Change{{p.Wanted.Key, doc.text(old), p.Wanted.New}}
	p.planBackup(doc)
	return doc.set(p.Agent.shellKey, p.Wanted.New)
}

func (p *Plan) addHook(doc *document) error {
	hook := p.Agent.hook
	if hook.offKey != nil && doc.text(doc.find(hook.offKey)) == hook.offValue {
		p.HooksOff = hook.offKey.String()
	}
	wanted := p.Agent.hookCommand(p.Program)
	if _, handler := p.ourHook(doc); handler != nil {
		command := member(handler, "command")
		if stringValue(command) == wanted {
			return nil
		}
		p.Changes = []Change{{p.Wanted.Key + ".hooks[].command", doc.text(command), jsonString(wanted)}}
		return doc.load(doc.src[:command.StartOffset] + jsonString(wanted) + doc.src[command.EndOffset:])
	}
	p.Changes = []Change{p.Wanted}
	p.planBackup(doc)
	// Last, because Codex remembers which hooks are trusted by their position.
	groups, err := doc.container(hook.key(), "[]")
	if err != nil {
		return err
	}
	return doc.insert(groups, "", p.Wanted.New)
}

// planBackup keeps the file only while safesh is not in it, so that the backup
// always holds the user's own shell.
func (p *Plan) planBackup(doc *document) {
	if _, handler := p.ourHook(doc); p.before != nil && handler == nil && !p.ourShell(doc) {
		p.Backup = p.File + backupSuffix
	}
}

func (p *Plan) takeOut(doc *document) error {
	saved, _ := readSettings(p.File + backupSuffix)
	original, err := parseDocument(saved)
	if err != nil {
		original, _ = parseDocument(nil)
	}
	for group, handler := p.ourHook(doc); handler != nil; group, handler = p.ourHook(doc) {
		k := p.Agent.hook.key()
		p.Changes = append(p.Changes, Change{Key: k.String() + "[].hooks[].command", Old: doc.text(member(handler, "command"))})
		from, what := doc.find(k), group
		if handlers := member(group, "hooks"); len(entries(handlers)) > 1 {
			from, what = handlers, handler
		}
		if err := errors.Join(doc.remove(from, what), doc.prune(k, original)); err != nil {
			return err
		}
	}
	if !p.ourShell(doc) {
		return nil
	}
	k := p.Agent.shellKey
	change := Change{Key: k.String(), Old: doc.text(doc.find(k))}
	if !p.ourShell(original) {
		change.New = original.text(original.find(k))
	}
	p.Changes = append(p.Changes, change)
	if change.New != "" {
		return doc.set(k, change.New)
	}
	return doc.unset(k, original)
}

// ourShell reports whether the shell setting names a safesh, even one that is gone.
func (p *Plan) ourShell(doc *document) bool {
	if p.Agent.shellKey == nil {
		return false
	}
	shell := stringValue(doc.find(p.Agent.shellKey))
	return shell != "" && (filepath.Base(shell) == "safesh" || strings.HasSuffix(shell, "/safesh/bash") || state.IsSafesh(shell))
}

// ourHook finds a handler that set-up added, and the group that holds it.
func (p *Plan) ourHook(doc *document) (group, handler *hujson.Value) {
	if p.Agent.hook == nil {
		return nil, nil
	}
	for _, g := range entries(doc.find(p.Agent.hook.key())) {
		handlers := entries(member(g.value, "hooks"))
		if i := slices.IndexFunc(handlers, func(h entry) bool {
			return p.Agent.isHookCommand(stringValue(member(h.value, "command")))
		}); i >= 0 {
			return g.value, handlers[i].value
		}
	}
	return nil, nil
}

// blockOnFailure ends a hook's command. Agents run the model's command after
// any other failure, such as a safesh that is missing or was killed.
const blockOnFailure = " || exit 2"

func (a *Agent) hookCommand(program string) string {
	if text.Show(program) != program {
		program = text.Quote(program)
	}
	return program + " hook " + a.Name + blockOnFailure
}

func (a *Agent) isHookCommand(command string) bool {
	program, found := strings.CutSuffix(strings.TrimSuffix(command, blockOnFailure), " hook "+a.Name)
	program = strings.Trim(program, `'"`)
	return found && (filepath.Base(program) == "safesh" || state.IsSafesh(program))
}

// Apply carries the plan out. The settings never name a link that is not there.
func (p *Plan) Apply() error {
	if p.LinkChanges && !p.Remove {
		if err := placeLink(p.Link, p.Program); err != nil {
			return err
		}
	}
	if len(p.Changes) > 0 {
		if err := p.write(); err != nil {
			return err
		}
	}
	if p.LinkChanges && p.Remove {
		if err := os.Remove(p.Link); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		_ = os.Remove(filepath.Dir(p.Link)) // stays if anything else is in it
	}
	return nil
}

func (p *Plan) write() error {
	if now, err := readSettings(p.File); err != nil || !bytes.Equal(now, p.before) {
		return errors.Join(errors.New("it changed while safesh was reading it: try again"), err)
	}
	if p.Backup != "" {
		if err := state.WriteFile(p.Backup, p.before); err != nil {
			return fmt.Errorf("the backup cannot be written: %w", err)
		}
	}
	if err := writeSettings(p.File, p.after); err != nil {
		return err
	}
	if saved, _ := readSettings(p.File + backupSuffix); p.Remove && bytes.Equal(saved, p.after) {
		_ = os.Remove(p.File + backupSuffix) // the file itself is as it was
	}
	return nil
}
