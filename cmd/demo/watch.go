package demo

import (
	"context"
	"fmt"

	"github.com/sluicebot/sluice/bot/chat"
)

// untilLateTable starts watching the schema, and waits for the alert about the late table.
func (s *story) untilLateTable(ctx context.Context) error {
	s.narrate("Most tables have no rules. Sluice can watch them all, and learns from their past load times.")
	if err := s.mustSend(ctx, "watch on dw.main --project shop"); err != nil {
		return err
	}
	for {
		select {
		case post := <-s.posts:
			if post.Job == "dw.main" && post.Message.Tone == chat.Bad {
				return s.mustSend(ctx, "health")
			}
		case <-ctx.Done():
			return fmt.Errorf("waiting for the late table: %w", context.Cause(ctx))
		}
	}
}
