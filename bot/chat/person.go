package chat

// Person is someone in `people`.
type Person struct {
	Name  string
	Email string
	Phone string
	IDs   map[string]string // the person's id on each platform, by Account.Key
}

// Account is a kind of user id, which a platform declares and a person may have.
type Account struct {
	// Key is the key under `people` that holds the id. It is also the Origin.Platform of commands
	// sent with that id.
	Key     string
	AnyCase bool   // ids that differ only in letter case are the same
	Or      string // the Key of another Account, whose ids the platform may send instead
}
