//go:build mysql

package check_test

import "github.com/sluicebot/sluice/e2e/servers"

// MySQL proper takes MariaDB's place.
func init() { engines[len(engines)-1].open = servers.MySQL }
