// Package setup puts safesh into a coding agent's settings and takes it out
// again, and finds the settings that would silently keep it out of the agent's
// way. It changes no byte of a file but its own, and gives the agent no permission.
package setup

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"safesh/internal/agent/agents"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

// Ways says how safesh stands between an agent and the files.
type Ways struct {
	// Shell makes safesh the agent's shell, with the rm guard and the watch under it.
	Shell bool
	// Hook has the agent show each command to safesh.
	Hook bool
	// Checkpoints has it show each prompt, and each tool before and after its use. FileHook is
	// what earlier releases had instead: it shows only the file tools, before their use.
	Checkpoints, FileHook bool
}

// Preferred returns the ways of a plain set-up: the shell, wherever the agent's
// user need not change their account for it, and the hook, wherever no setting
// makes sure of the shell.
func Preferred(a *agents.Profile) Ways {
	from := a.Shell.From
	return Ways{Shell: from == agents.FromSetting || from == agents.FromPath, Hook: from != agents.FromSetting && a.CanHook()}
}

// A Change is one setting before and after, as JSON. "" means that it is absent.
type Change struct {
	Key      string
	Old, New string
}

// A Plan is what set-up would do. Making one changes nothing.
type Plan struct {
	Agent *agents.Profile
	Ways  Ways
	// Remove is set if the plan takes safesh out again.
	Remove bool

	// File is the settings file, and Changes what happens in it.
	File    string
	Changes []Change
	// Backup is where the file is kept as it was, if the plan writes one.
	Backup string
	// KeepsShell is set if an earlier set-up has made safesh the shell, which this one does not ask for.
	KeepsShell bool
	// Wanted are the settings to add by hand if the plan cannot be carried out.
	Wanted []Change

	// Link is the link named bash that leads to Program, if the agent needs one.
	// LinkChanges is set if it has to be made, or removed.
	Link, Program string
	LinkChanges   bool
	// LinkIsLogin is set if the link stays because removing it would lock an
	// account out.
	LinkIsLogin bool

	// Plugin is the file of the plugin, if the agent takes one. PluginChanges is set if that
	// has to be written, or removed.
	Plugin        string
	PluginChanges bool

	before, after []byte // nil for a file that does not exist
	backedUp      []byte
}

// Empty reports whether there is nothing to do.
func (p *Plan) Empty() bool { return len(p.Changes) == 0 && !p.LinkChanges && !p.PluginChanges }

// Add works out how to guard an agent in ways that it has. Checkpoints
// always come with them. With an error, the plan still says what to do by
// hand, as far as that is known.
func Add(a *agents.Profile, ways Ways) (*Plan, error) {
	p, err := newPlan(a)
	ways.Checkpoints = true
	p.Ways = ways
	if err != nil {
		return p, err
	}
	p.Program, err = installedProgram()
	if err != nil {
		return p, err
	}
	if !ways.Shell {
		p.Link = ""
	} else if p.Link != "" {
		target, _ := os.Readlink(p.Link)
		p.LinkChanges = target != p.Program
	}
	if p.setsShell() {
		p.Wanted = append(p.Wanted, p.shellSetting())
	}
	for _, h := range hooksOf(a, ways.Hook) {
		p.Wanted = append(p.Wanted, h.entry(p.Program))
	}
	if err := p.planPlugin(); err != nil || p.File == "" {
		return p, err
	}
	return p, p.edit(p.putIn)
}

// Remove works out how to undo set-up, in whichever ways it was done.
func Remove(a *agents.Profile) (*Plan, error) {
	p, err := newPlan(a)
	p.Remove = true
	if err != nil {
		return p, err
	}
	_, err = os.Readlink(p.Link)
	p.LinkIsLogin = err == nil && isLoginShell(p.Link)
	p.LinkChanges = err == nil && !p.LinkIsLogin
	p.PluginChanges = isPlugin(p.Plugin)
	// A file that wins over the one that set-up changed may have appeared since.
	for _, name := range a.Settings.Files {
		p.File = filepath.Join(homeOf(a), name)
		err := p.edit(p.takeOut)
		if err != nil || len(p.Changes) > 0 {
			return p, err
		}
	}
	return p, nil
}

func newPlan(a *agents.Profile) (*Plan, error) {
	p := &Plan{Agent: a}
	if homeOf(a) == "" {
		return p, errors.New("the home folder is unknown: set HOME")
	}
	// Root with a user's HOME would leave files there that the agent cannot read.
	if nearest, info := state.Nearest(homeOf(a)); os.Geteuid() == 0 && info != nil && !state.Owned(info) {
		return p, errors.New(nearest + " belongs to another user: run this as that user, without sudo")
	}
	p.File = settingsFile(a)
	p.Link = linkOf(a)
	p.Plugin = pluginOf(a)
	return p, nil
}

// edit reads the settings file and applies change to it, in memory.
func (p *Plan) edit(change func(*document)) (err error) {
	p.before, err = readSettings(p.File)
	if err != nil {
		return err
	}
	start := p.before
	if len(bytes.TrimSpace(start)) == 0 {
		start = []byte(p.Agent.Settings.Blank)
	}
	doc, err := parseDocument(start)
	if err != nil {
		return err
	}
	if !p.Remove && !p.Agent.Settings.Comments && !doc.root.IsStandard() {
		return fmt.Errorf("it has a comment or a trailing comma, which %s does not read", p.Agent.Title)
	}
	change(doc)
	p.after = []byte(doc.mark + doc.src)
	return doc.err
}

func (p *Plan) putIn(doc *document) {
	// The backup is the file without safesh, and always has the user's own shell.
	present := waysIn(p.Agent, doc)
	replacesShell := p.setsShell() && !present.Shell && doc.find(p.Agent.Shell.Key) != nil
	if p.before != nil && (present == (Ways{}) || replacesShell) {
		p.Backup = p.File + backupSuffix
		p.backedUp = p.before
	}
	if own, err := parseDocument(p.before); replacesShell && err == nil {
		(&Plan{Agent: p.Agent, File: p.File}).takeOut(own)
		p.backedUp = []byte(own.mark + own.src)
	}
	p.KeepsShell = present.Shell && !p.Ways.Shell
	if p.setsShell() {
		p.addShell(doc)
	}
	for _, h := range hooksOf(p.Agent, p.Ways.Hook || present.Hook) {
		p.addHook(doc, h)
	}
}

func (p *Plan) takeOut(doc *document) {
	original := readDocument(p.File + backupSuffix)
	for _, h := range hooksOf(p.Agent, true) {
		p.removeHook(doc, original, h)
	}
	if hasOurShell(p.Agent, doc) {
		p.removeShell(doc, original)
	}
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
	if p.PluginChanges {
		if err := p.applyPlugin(); err != nil {
			return err
		}
	}
	if p.LinkChanges && p.Remove {
		return removeWithFolder(p.Link)
	}
	return nil
}

func (p *Plan) write() error {
	if now, err := readSettings(p.File); err != nil || !bytes.Equal(now, p.before) {
		return errors.Join(errors.New("it changed while safesh was reading it: try again"), err)
	}
	if p.Remove && string(p.after) == p.Agent.Settings.Blank && !fsx.Exists(p.File+backupSuffix) {
		return os.Remove(p.File)
	}
	if p.Backup != "" {
		if err := state.WriteFile(p.Backup, p.backedUp); err != nil {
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
