package history

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

	"safesh/internal/agent/agents"
	"safesh/internal/fsx"
	"safesh/internal/store"
)

// A Verb names what a change did, from the side of what was there.
type Verb string

// The verbs. Programs read them in JSON.
const (
	Deleted  Verb = "deleted"
	Replaced Verb = "replaced"
	Moved    Verb = "moved"
	Created  Verb = "created"
	ModeSet  Verb = "mode"
)

// An Operation is a change as people speak of it: a move is one.
type Operation struct {
	Change
	Verb Verb
	// To is where a move went.
	To string
	// wasMovedAway is set if what was replaced is still there, under another name.
	wasMovedAway bool
}

// Operations names the changes of some rounds, oldest round first.
func Operations(rounds []Round) (operations []Operation) {
	for _, round := range slices.Backward(rounds) {
		operations = slices.Grow(operations, len(round))
		moves := round.Moves()
		arrived := map[int]bool{}
		for _, to := range moves {
			arrived[to] = true
		}
		for n, c := range round {
			to, isMove := moves[n]
			switch {
			case isMove && (!c.After.Exists() || arrived[n]):
				operations = append(operations, Operation{Change: c, Verb: Moved, To: round[to].Path})
			case isMove: // as sed -i.bak does
				operations = append(operations, Operation{Change: c, Verb: Replaced, wasMovedAway: true})
			case !arrived[n] || c.Before.Exists():
				operations = append(operations, Operation{Change: c, Verb: verbOf(c.Change)})
			}
		}
	}
	return operations
}

func verbOf(c store.Change) Verb {
	if c.After.Exists() && c.Before.SameContent(c.After) {
		return ModeSet
	}
	return verbFor(c.Before.Exists(), c.After.Exists())
}

func verbFor(wasThere, isThere bool) Verb {
	switch {
	case !isThere:
		return Deleted
	case !wasThere:
		return Created
	}
	return Replaced
}

// Takes reports whether an operation took content away.
func (o Operation) Takes() bool { return o.Verb == Deleted || o.Verb == Replaced }

// A Judgement is what some operations amount to.
type Judgement struct {
	Operations []Operation
	git        gitVerdict
	databases  databaseVerdict
	notable    fsx.PathSet
	content    *gitContent
	// lostStaged lists the files of which a version was only staged, and has gone.
	lostStaged func() []string
}

// JudgementOf may have to ask git.
func JudgementOf(s *store.Store, operations []Operation) Judgement {
	verdict := judgeGit(s, operations)
	content := &gitContent{store: s, steps: verdict.steps, tops: map[string]string{}, worktrees: map[string]*worktreeFiles{}}
	return Judgement{
		Operations: operations, git: verdict, databases: judgeDatabases(s, operations), notable: notableFolders(s, operations),
		content: content, lostStaged: sync.OnceValue(func() []string { return content.lostStaged(verdict.explained) }),
	}
}

// Judge says in a step's header whether it took work, and whether an undo that is given no
// ID would mean it.
func Judge(s *store.Store, h *store.Header, changes []store.Change) Judgement {
	operations := Operations(Compose(Batches(&store.Record{Header: *h}, changes)))
	j := JudgementOf(s, operations)
	h.Loss = j.git.lost
	h.Meant = j.git.lost || len(j.notable) > 0
	for _, o := range operations {
		if j.git.explained[o.Path] || j.databases.unchanged[o.Path] {
			continue
		}
		isWork := !o.Flags.Has(store.Routine) || j.databases.logged[o.Path]
		isInProject := fsx.Within(o.Path, string(h.Project)) || fsx.Within(o.To, string(h.Project))
		isElsewhere := !o.Takes() && !isInProject // such as an agent's new cache file
		isPointedAt := o.Flags.Has(store.Named|store.Recursive) && !isElsewhere
		h.Meant = h.Meant || isWork || isPointedAt
		h.Loss = h.Loss || (isWork && o.Takes())
	}
	if !h.Meant && len(j.lostStaged()) > 0 {
		h.Meant = true
		h.Loss = true
	}
	if h.Kind == store.Unattended && !slices.ContainsFunc(operations, Operation.Takes) {
		h.Meant = false
	}
	h.Headline = headlineOf(string(h.Project), operations)
	return j
}

// notableFolders returns the folders that some operations removed whole, and that count as routine
// though nothing may be able to make them again: a build's output, or an agent's own.
func notableFolders(s *store.Store, operations []Operation) fsx.PathSet {
	notable := fsx.PathSet{}
	churn := sync.OnceValue(func() agents.Churn { return agents.FindChurn(s.RealHome(), os.Getenv) })
	for _, o := range operations {
		if o.Verb != Deleted || !o.Before.Mode.IsDir() || !o.Flags.Has(store.Routine) {
			continue
		}
		isOutput := store.IsOutputName(filepath.Base(o.Path)) && !s.IsRoutinePath(fsx.Parent(o.Path), o.Before)
		if isOutput || (!fsx.Within(o.Path, s.Project) && churn().Holds(o.Path)) {
			notable[o.Path] = true
		}
	}
	return notable
}
