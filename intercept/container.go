package intercept

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A container is one that the line starts with local folders mounted in it.
type container struct {
	engine   string
	mounts   []mount
	preceded bool
	// scope and flow are those of the engine's command, on this machine.
	scope scope
	flow  flow
}

// A mount shows source at target. Only a local one lets rm change local files.
type mount struct {
	source arg
	target string
	local  bool
}

// newContainer reads the options of `docker run`. It also returns the directory
// that the command starts in, or "" if the image decides that.
func (a *analyzer) newContainer(engine string, parsed wrapperArgs, s scope, f flow) (c *container, workDir string) {
	c = &container{engine: engine, preceded: a.mayHaveWritten, scope: s, flow: f}
	c.mounts = slices.Concat(mapped(parsed.valuesOf("-v --volume"), readVolume), mapped(parsed.valuesOf("--mount"), readMount))
	for _, value := range parsed.valuesOf("-w --workdir") {
		if value.isCertain() {
			workDir = value.text
		}
	}
	return c, workDir
}

// readVolume reads [SOURCE:]TARGET[:OPTIONS]. A source that is no path is a named volume.
func readVolume(value arg) mount {
	source, rest, found := strings.Cut(value.text, ":")
	if !found || source == "" {
		return mount{target: value.text}
	}
	target, options, _ := strings.Cut(rest, ":")
	isPath := strings.ContainsAny(source[:1], "/.~"+unknown)
	readOnly := slices.Contains(strings.Split(options, ","), "ro")
	return mount{value.slice(0, len(source)), target, isPath && !readOnly}
}

// readMount reads type=bind,source=SOURCE,target=TARGET.
func readMount(value arg) (m mount) {
	var bind, readOnly bool
	offset := 0
	for field := range strings.SplitSeq(value.text, ",") {
		key, setting, _ := strings.Cut(field, "=")
		switch key {
		case "type":
			bind = setting == "bind"
		case "source", "src":
			m.source = value.slice(offset+len(field)-len(setting), offset+len(field))
		case "target", "destination", "dst":
			m.target = setting
		case "readonly", "ro":
			readOnly = setting != "false" && setting != "0"
		}
		offset += len(field) + 1
	}
	m.local = bind && !readOnly && m.source.text != ""
	return m
}

// mountedCall records what a call in a container does to local files, if anything.
func (a *analyzer) mountedCall(inside Call, args []arg, s scope, f flow) {
	c := s.container
	call := Call{
		Text: inside.Text, Rm: inside.Rm, Dir: c.flow.dir, Obstacle: cmp.Or(c.scope.obstacle, s.obstacle),
		HiddenOperands: s.hiddenOperands, Bypass: c.engine, site: c.scope.site,
		Mounted: true, Preceded: c.preceded,
	}
	for i, at := range inside.Rm.operandAt {
		if name, quoted := scratchName(args[at].word, f); name != "" && quoted {
			continue
		}
		for _, m := range c.mounts {
			local, reaches := c.reach(m, args[at], f.likely)
			if reaches && a.spend(len(local.text)) {
				word := a.operand(local, c.scope, c.flow)
				word.Source = inside.Operands[i].Source
				if !local.isCertain() {
					word.Obstacle = Obstacle{Expansion, "the local path behind " + word.Source}
				}
				call.Operands = append(call.Operands, word)
			}
		}
	}
	hasLocalMount := slices.ContainsFunc(c.mounts, func(m mount) bool { return m.local })
	if len(call.Operands) > 0 || (s.hiddenOperands && hasLocalMount) {
		a.Calls = append(a.Calls, call)
	}
}

// reach returns the local files that an operand in dir names through one mount.
func (c *container) reach(m mount, operand arg, dir string) (local arg, reaches bool) {
	if !m.local || operand.text == "" || operand.text[0] == '~' { // the container has a home of its own
		return arg{}, false
	}
	inside, whole := operand.writtenStart()
	switch {
	case strings.HasPrefix(inside, "/"):
	case path.IsAbs(dir) && inside != "":
		inside = dir + "/" + inside
	default: // the image's directory may well be the mount
		inside = path.Join(m.target, dir) + "/" + inside
	}
	if !whole {
		inside, _ = path.Split(inside)
	}
	rest, overlaps := below(inside, m.target, operand.glob())
	if !overlaps || c.hides(m, inside) {
		return arg{}, false
	}
	if !whole || !m.source.isCertain() {
		return argOf(piece{text: unknown, origin: guessed}), true
	}
	for _, p := range m.source.pieces {
		local.pieces = append(local.pieces, piece{text: p.text, quoted: !p.isSyntax()})
	}
	if rest != "" {
		local.pieces = append(local.pieces, piece{text: "/" + rest, quoted: !operand.glob()})
	}
	return argOf(local.pieces...), true
}

// hides reports whether a path lies in another mount, inside m.
func (c *container) hides(m mount, inside string) bool {
	within := func(name, dir string) bool { return strings.HasPrefix(path.Clean(name)+"/", path.Clean(dir)+"/") }
	return slices.ContainsFunc(c.mounts, func(other mount) bool {
		return within(inside, other.target) && !within(m.target, other.target)
	})
}

// below returns the part of a path that lies beneath dir. They also overlap,
// with nothing beneath, if the path is dir or holds it.
func below(name, dir string, isPattern bool) (rest string, overlaps bool) {
	isSlash := func(r rune) bool { return r == '/' }
	names := strings.FieldsFunc(path.Clean(name), isSlash)
	dirs := strings.FieldsFunc(path.Clean(dir), isSlash)
	shared := min(len(names), len(dirs))
	for i := range shared {
		matches, _ := path.Match(names[i], dirs[i])
		if names[i] != dirs[i] && (!isPattern || !matches) {
			return "", false
		}
	}
	return path.Join(names[shared:]...), true
}

// writtenStart returns the text before the argument's first expansion, and whether that is all.
func (g arg) writtenStart() (start string, whole bool) {
	end := slices.IndexFunc(g.pieces, func(p piece) bool { return p.origin != written })
	if end < 0 {
		end = len(g.pieces)
	}
	start, _, _ = strings.Cut(join(g.pieces[:end]), unknown)
	return start, !g.dynamic()
}
