package oldformat

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/history"
	"safesh/internal/store"
	"safesh/internal/text"
)

// headerGrace is how long the maker of a part has to write its header.
const headerGrace = time.Minute

type importer struct {
	store *store.Store
	// saved counts the records of each ID, as they were before the import.
	saved    map[string]int
	hasSaved bool
	log      func() *logIndex // read when a line of format 1 needs it
}

func (im *importer) importLine(parts []*part) error {
	var held locks
	defer held.release()
	if !held.takeParts(parts) || slices.ContainsFunc(parts, func(p *part) bool { return !p.isWritable() }) {
		return nil
	}
	var sound, empty []*part
	for _, p := range parts {
		err := p.read()
		stat, _ := fsx.Lstat(p.path)
		switch {
		case err == nil:
			sound = append(sound, p)
		case len(p.slots) > 0 || !errors.Is(err, errDamaged):
			parts[0] = p
			return fmt.Errorf("%w. Its files are there; to erase them: safesh purge %s", err, p.id)
		case time.Since(time.Unix(0, stat.Modified)).Abs() < headerGrace:
			return nil
		default:
			empty = append(empty, p)
		}
	}
	if err := erase(empty); err != nil || len(sound) == 0 {
		return err
	}
	// The part that ended last names the record, and so is erased last.
	slices.SortStableFunc(sound, func(a, b *part) int { return cmp.Compare(a.last, b.last) })
	return im.importParts(sound)
}

func (im *importer) importParts(parts []*part) error {
	mayHang := func(r *row) bool { return r.isOperation() && r.path != "" && !im.store.MayTouch(r.path) }
	if slices.ContainsFunc(parts, func(p *part) bool { return slices.ContainsFunc(p.rows, mayHang) }) {
		return nil
	}
	l := newOldStep(parts)
	isRunning := l.endOrder == 0 && parts[0].isOpen
	mayYetChange := l.isAwaited && time.Since(l.Began).Abs() < span
	if isRunning || mayYetChange {
		return nil
	}
	// A record lies with its files, unless only the state folder is trusted for them all.
	root := parts[0].root
	isSpread := slices.ContainsFunc(parts, func(p *part) bool { return p.root != root })
	if isSpread {
		root = ""
	}
	name := store.RecordName(l.Ended, l.ID)
	header, changes, err := im.savedAs(name)
	if err == nil && header.ID == "" && len(l.operations) > 0 {
		changes, err = im.save(l, parts[0], name, root)
		header = l.Header
	}
	if err != nil {
		return err
	}
	if err := im.moveSlots(parts, changes); err != nil {
		return err
	}
	if isSpread && len(changes) > 0 { // now each area that has an item gets a copy
		if err := im.store.SaveAs(name, header, changes, root); err != nil {
			return err
		}
	}
	return erase(parts)
}

// savedAs returns what an import that was cut short has saved under a name, if anything.
func (im *importer) savedAs(name string) (h store.Header, changes []store.Change, err error) {
	if id := store.IDOf(name); im.saved[id] > 0 {
		for r := range im.store.RecordsWhere("", func(other string) bool { return other == id }) {
			if r.Name == name {
				changes, err = r.ReadChanges()
				return r.Header, changes, err
			}
		}
	}
	return h, nil, nil
}

// save records the line itself last, as that tells the next import that all is recorded.
func (im *importer) save(l *oldStep, first *part, name, root string) (changes []store.Change, err error) {
	s := im.store
	if first.format == 1 {
		im.log().describe(&l.Header, first.session, l.operations[0].path)
	}
	changes = l.changes(s)
	history.Judge(s, &l.Header, changes)
	switch {
	case l.isUndone: // an undo with no changes of its own says so
		undo := store.Header{ID: places.Digest(name), Kind: store.Undo, Began: l.Ended, Ended: l.Ended, Keep: l.Keep}
		undo.Of = []string{name}
		undo.Finished = true
		err = s.SaveAs(store.RecordName(l.Ended.Add(1), undo.ID), undo, nil, root)
	case l.Kind == store.Undo && l.endOrder > 0 && places.IsID(first.undid):
		err = im.saveUndone(l, first.undid, changes, root)
	}
	if err != nil {
		return nil, err
	}
	im.hasSaved = true
	return changes, s.SaveAs(name, l.Header, changes, root)
}

// saveUndone records what an undo took back, as its reverse. Format 2 forgot that, and made
// it again in a redo. Its content is on the disk, and a redo will keep it.
func (im *importer) saveUndone(undo *oldStep, id string, changes []store.Change, root string) error {
	var reverse []store.Change
	for _, batch := range history.Batches(nil, changes) {
		for _, c := range batch {
			was := store.Change{Path: c.Path, Before: c.After, After: c.Before, Flags: c.Flags}
			was.After.Item = ""
			reverse = append(reverse, was)
		}
	}
	h := undo.Header
	h.ID = id
	h.Kind = store.Line
	h.Ended = h.Began
	history.Judge(im.store, &h, reverse)
	name := store.RecordName(h.Ended.Add(-1), id)
	undo.Command = text.Raw("safesh undo " + id)
	undo.Of = []string{name}
	undo.Finished = true
	return im.store.SaveAs(name, h, reverse, root)
}

// moveSlots moves those that some changes name. The others are packed, or of no use.
func (im *importer) moveSlots(parts []*part, changes []store.Change) error {
	named := map[string]bool{}
	for _, c := range changes {
		named[c.Before.Item] = true
	}
	for _, p := range parts {
		items := map[string]string{}
		for slot := range p.slots {
			if item := p.itemName(slot); named[item] {
				items[p.path+"/"+slot] = item
			}
		}
		if len(items) == 0 {
			continue
		}
		intake, err := im.store.IntakeAt(p.root)
		if err == nil {
			err = intake.Move(items)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
