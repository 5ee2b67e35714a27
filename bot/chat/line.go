package chat

import "time"

// Line is one entry in the history of a room. A room is a chat that Sluice itself hosts.
type Line struct {
	Seq  uint64 // set by the store; later lines have higher numbers
	Room string
	Key  string // a line with the same key is not added again
	At   time.Time

	// From and Typed are the person and the command that Message answers. A post has neither.
	From, Typed  string
	Message      Message
	Files        []File // their Path is relative to the data folder
	Job, Project string // of a post, as in Post
}
