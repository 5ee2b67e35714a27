package wecom

import "github.com/sluicebot/sluice/bot/chat"

// Accounts are the kinds of id that WeCom has for a person. The smart bot receives encrypted ids,
// unless a super admin created it.
var Accounts = []chat.Account{{Key: chat.WeComApp, AnyCase: true}, {Key: chat.WeComBot, Or: chat.WeComApp}}
