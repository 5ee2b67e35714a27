package warehouse

import "github.com/sluicebot/sluice/jobs"

// The causes that a database's errors carry as a *jobs.Caused.
var (
	NoTable      = jobs.Text{En: "no such table", Zh: "表不存在"}
	NoColumn     = jobs.Text{En: "no such column", Zh: "字段不存在"}
	NoDatabase   = jobs.Text{En: "no such database or schema", Zh: "数据库或模式不存在"}
	BadLogin     = jobs.Text{En: "wrong user or password", Zh: "用户名或密码错误"}
	Denied       = jobs.Text{En: "the account lacks the right", Zh: "账号没有权限"}
	BadSQL       = jobs.Text{En: "the SQL has a syntax error", Zh: "SQL 有语法错误"}
	TimedOut     = jobs.Text{En: "timed out", Zh: "超时"}
	Locked       = jobs.Text{En: "timed out waiting for a lock", Zh: "等待锁超时"}
	Reloading    = jobs.Text{En: "loads kept replacing the table", Zh: "表被反复重载，多次让行后仍未完成"}
	Crowded      = jobs.Text{En: "too many connections", Zh: "连接数已满"}
	Refused      = jobs.Text{En: "the connection was refused", Zh: "连接被拒绝"}
	UnknownHost  = jobs.Text{En: "the host's name was not found", Zh: "无法解析主机名"}
	Disconnected = jobs.Text{En: "the connection was lost", Zh: "连接中断"}
)
