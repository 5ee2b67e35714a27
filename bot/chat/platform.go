package chat

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Env is what a platform's constructor gets besides its section of the config, which may be
// missing. A constructor does no I/O.
type Env struct {
	Clock jobs.Clock // for rate limits; signatures and I/O deadlines use real time
	Log   *slog.Logger
}

// Platform is a way to reach people. A reload that does not change its section keeps the Platform,
// and so keeps its connections and rate limits.
type Platform interface {
	// Channel reads an entry of `channels`, without the keys that all channels share. It reports
	// problems on the node, such as a missing section that the channel needs.
	Channel(configs.Node, People) Channel
}

// Listener is a Platform that also takes commands.
type Listener interface {
	Platform
	// Routes returns its HTTP handlers by path, for every method. It is called once.
	Routes(Handler) map[string]http.Handler
	// Listen keeps its long connection, if it has one, until the context ends. It returns an
	// error if the platform refuses the credentials, and is then called again after a while.
	Listen(context.Context, Handler) error
	// Chat returns the chat that a command came from, if it is this platform's.
	Chat(jobs.Origin) (Channel, bool)
}

// People looks up the names in a channel's list of recipients.
type People interface {
	// Named returns the person, or the members of the group, with this name.
	Named(name string) ([]Person, bool)
	Names() []string
}

// Channel is one place to post to.
type Channel interface {
	Abilities() Abilities
	// Parts splits a post into the calls that deliver it, in order, and does no I/O. Each call is
	// retried separately, so a part that has arrived is never sent again.
	Parts(Post) []Part
}

// Distributor is a Channel that sends a direct message to each of several people.
type Distributor interface {
	// Reaches reports whether a post with these owners is delivered to the given direct chat.
	Reaches(chat jobs.Origin, owners []Person) bool
}

// Abilities is what a channel can do.
type Abilities struct {
	// Platform and Chat match the Origin of a command typed in the channel. Both are empty if
	// nobody can type there.
	Platform, Chat string

	Threads     bool  // Post.Thread is honoured
	Edits       bool  // Post.Edit is honoured
	Images      bool  // a File with Image set is shown as a picture
	MaxFile     int64 // the largest file in bytes; zero if files cannot be sent
	FilePerRule bool  // send each rule's file separately, never as one workbook
	OneFile     bool  // every file is a message that notifies the chat, so combine them in one workbook
}

// Post is a message on its way to a channel.
type Post struct {
	Key     string // the same on every try, and unique across all stores
	Message Message
	Files   []File
	Thread  string // the reference of the message to reply to
	Edit    string // the reference of a message to replace
	Terse   bool   // the channel is busy, so use as few sends as possible
	InDoubt bool   // an earlier try may have arrived without being confirmed

	Owners   []Person // the people whom `owners` means in a list of recipients
	Job      string   // for a watched table, its schema
	Table    string   // set if the message is about one watched table
	Project  string
	Severity jobs.Severity
}

// File is an attachment on disk.
type File struct {
	Name    string
	Path    string
	Size    int64
	Image   bool
	Subject string   // for a platform that sends each file as a message of its own
	About   []string // the text of that message: the file's job, table and rule
}

// Part is one call to a platform.
type Part struct {
	Name string // unique within the post, and the same on every try
	// Send tries once. It is given the reference that an earlier part of the post
	// returned, if any, and may return one by which the message can be answered or edited.
	Send func(ctx context.Context, ref string) (string, error)
}

// NewPart returns a Part that neither takes nor returns a reference, for a platform without threads or edits.
func NewPart(name string, send func(context.Context) error) Part {
	return Part{Name: name, Send: func(ctx context.Context, _ string) (string, error) { return "", send(ctx) }}
}

// ErrPermanent is wrapped in a Part's error if a retry cannot succeed until an operator acts. Any
// other error is retried.
var ErrPermanent = errors.New("permanent")

// ErrRecipient is wrapped in a Part's error if delivery is deferred for only some of the
// recipients. The part is retried, and the parts after it do not wait.
var ErrRecipient = errors.New("deferred")

// RetryAfter is a Part's error when the whole channel must wait for a rate limit. The limit may be
// reported by the platform or counted by the adapter.
type RetryAfter struct{ Wait time.Duration }

func (r *RetryAfter) Error() string { return "rate limited for " + r.Wait.String() }

// Handler runs commands. It returns once any change is stored, which takes milliseconds, so an
// adapter calls it before it acknowledges a request. An error means that the command may not have
// been stored. The adapter then asks the platform to deliver it again if it can, and otherwise
// notifies the sender.
type Handler interface {
	Handle(context.Context, Request) (Reply, error)
}

// The platforms that commands come from.
const (
	Slack    = "slack"
	WeComApp = "wecom"
	WeComBot = "wecom_bot"
	API      = "api"
	Console  = "console"
	Room     = "room"
)

// Request is a typed command or a tapped button.
type Request struct {
	ID     string // the same on every delivery of one message or tap
	Origin jobs.Origin
	User   string // the platform's id, never a display name
	Text   string // without the platform's markup; may still contain "@Bot Name" and a leading /
	Reason string // from a separate text box beside a button; never parsed for flags or mentions
	Button bool
	Public bool // the answer will be seen by everyone in a group

	Language locale.Language // the language of the answer; empty for the chat's own
}

// SignedIn reports whether Sluice itself has established who sent the request, so that
// User is a person's name rather than a platform's id.
func (r Request) SignedIn() bool {
	return r.Origin.Platform == API || r.Origin.Platform == Console || r.Origin.Platform == Room
}

// FromChat reports whether messages can be sent to where the request came from.
func (r Request) FromChat() bool { return r.Origin.Platform != API && r.Origin.Platform != Console }

// Reply is the answer to a Request.
type Reply struct {
	Message Message
	Result  Result
	Repeat  bool       // this request was answered before, and changed nothing now
	Runs    []jobs.Ref // the attempts that the command started or joined
}

// Result says how a command ended.
type Result string

// The results of a command. A tapped card may be closed for everyone only after Changed, because no
// other result changes anything.
const (
	Answered  Result = "answered"
	Changed   Result = "changed"
	Invalid   Result = "invalid"
	Forbidden Result = "forbidden"
	NotFound  Result = "not_found"
	Conflict  Result = "conflict"
	TooFast   Result = "too_fast"
	Failed    Result = "failed" // an internal error in Sluice
)

// Refused reports whether the command was not carried out.
func (r Result) Refused() bool { return r != Answered && r != Changed }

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
