package app

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

// Heartbeat is a URL that is fetched regularly while the service works, so that an outside monitor
// notices when Sluice itself is down.
type Heartbeat struct {
	URL   configs.Secret `yaml:"url,required"`
	Every time.Duration  `yaml:"every"`
}

// UnmarshalConfig reads {url, every}, or the URL alone.
func (h *Heartbeat) UnmarshalConfig(n configs.Node) {
	if n.IsScalar() {
		n.Decode(&h.URL)
		return
	}
	type plain Heartbeat
	n.Decode((*plain)(h))
}

func (s *Service) sendHeartbeats(ctx context.Context) error {
	for failing := false; ; {
		heartbeat := s.config().Heartbeat
		started := s.env.Clock.Now()
		if heartbeat.URL != "" {
			err := s.sendHeartbeat(ctx, string(heartbeat.URL))
			if err != nil && !failing && ctx.Err() == nil {
				s.env.Log.Warn("the heartbeat could not be sent", "error", err)
			}
			failing = err != nil
		}
		if jobs.Sleep(ctx, s.env.Clock, started, heartbeat.Every) != nil {
			return nil //nolint:nilerr // the service is stopping
		}
	}
}

func (s *Service) sendHeartbeat(ctx context.Context, url string) error {
	// Send no heartbeat if the engine is stuck, even though the process is alive.
	if _, err := s.engineLoad(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	res, err := httpGet(ctx, url)
	if err != nil {
		return chat.WithoutURL(err)
	}
	defer res.Body.Close()
	if res.StatusCode >= http.StatusMultipleChoices {
		return errors.New(res.Status)
	}
	return nil
}

func httpGet(ctx context.Context, url string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	return http.DefaultClient.Do(req)
}
