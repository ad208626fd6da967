package postgres

// AgeLastRefusal has the last write that found no room lie far enough back for the disk to be tried again.
func (d *Database) AgeLastRefusal() {
	w := watcherOf(d.Pool)
	last := w.noRoom.Load()
	w.noRoom.Store(&noRoom{last.at.Add(-fullFor), last.cause})
}
