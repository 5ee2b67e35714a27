package room

// NeedsService implements exam.Hosted: a room is kept in the service's store.
func (channel) NeedsService() bool { return true }
