package slack

import "github.com/sluicebot/sluice/bot/chat"

// Accounts are the ids by which Slack knows a person.
var Accounts = []chat.Account{{Key: chat.Slack}}
