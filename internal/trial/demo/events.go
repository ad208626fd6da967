package demo

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"time"

	"recovery-inbox/internal/trial/sandbox"
)

const forwardingInterval = time.Second

// forwarder plays the part of Stripe's webhook delivery.
type forwarder struct {
	demo *Demo
	// done counts the sandbox's events that need no more delivery.
	done int
}

// eventsFromNow passes over the events of the stories, which would settle their lost replies before a visitor saw them.
func (d *Demo) eventsFromNow() *forwarder { return &forwarder{d, len(d.Provider.Events())} }

func (f *forwarder) keepForwarding(ctx context.Context) {
	for ticks := time.Tick(forwardingInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			if err := f.forward(ctx); err != nil && ctx.Err() == nil {
				slog.Warn("a sandbox event was not delivered, and will be sent again", "error", err)
			}
		}
	}
}

// forward delivers the new events about refunds. A provider that is down keeps them until it is back.
func (f *forwarder) forward(ctx context.Context) error {
	events := f.demo.Provider.Events()
	if f.demo.outage.Ongoing() {
		return nil
	}
	for _, event := range events[f.done:] {
		if event.Collection == "" {
			if err := f.demo.deliver(ctx, event); err != nil {
				return err
			}
		}
		f.done++
	}
	return nil
}

// deliver hands a signed event straight to the site, which is not yet listening while the stories play.
func (d *Demo) deliver(ctx context.Context, event sandbox.Event) error {
	request, err := d.Provider.WebhookRequest(ctx, event, d.URL.JoinPath("webhooks", "stripe").String())
	if err != nil {
		return err
	}
	answer := httptest.NewRecorder()
	d.app.Site.ServeHTTP(answer, request)
	if answer.Code >= http.StatusMultipleChoices {
		return fmt.Errorf("event %s was answered with %d: %s", event.ID, answer.Code, answer.Body)
	}
	return nil
}
