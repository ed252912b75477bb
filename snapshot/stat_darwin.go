package snapshot

// measure has no quicker way here than lstatAt.
func measure(int, string) (f facts, ok bool) { return facts{}, false }
