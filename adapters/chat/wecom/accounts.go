package wecom

import "github.com/sluicebot/sluice/bot/chat"

// Accounts are the ids by which WeCom knows a person. The smart bot sees encrypted
// ones, unless a super admin created it.
var Accounts = []chat.Account{{Key: chat.WeComApp, AnyCase: true}, {Key: chat.WeComBot, Or: chat.WeComApp}}
