package inbox

// AwaitingGroup counts the changes that wait for the next group.
func (i *Inbox) AwaitingGroup() int { return i.groups.Waiting() }
