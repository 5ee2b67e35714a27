package room

// NeedsService tells `sluice doctor` that only the running service can post here, because a room is
// kept in its store.
func (channel) NeedsService() bool { return true }
