package drill

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/document"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/trial/sandbox"
)

const (
	keyPlaceholder = "{key}"
	keyPrefix      = "drill-"
	sandboxCharge  = "ch_sample"
	sandboxSample  = `{"charge": "` + sandboxCharge + `", "amount": 100}`
	sandboxConfig  = "destinations: {sandbox: {kind: stripe, title: The sandbox, url: %q, api_key: %q, retry: {automatic: true}}}"
)

// Target is a destination with a sample payload, for one drill.
type Target struct {
	// Sleep lets the destination's own time pass.
	Sleep func(context.Context, time.Duration)

	name        string
	destination destination.Configured
	contract    rules.Contract
	wire        *destination.Wire
	sample      []byte
	// reference is the path of the value by which the destination finds an effect. It may be empty.
	reference string
	// asks is what the destination reads in the sample.
	asks  destination.Asked
	clock *clock
	// sharesClock is set for a destination whose time moves with the scratch inbox's.
	sharesClock bool
	// fail ends a finished effect. It is nil unless the destination is the sandbox.
	fail func(id string) error
}

// clock runs ahead of the real time by all that was skipped.
type clock struct{ skipped atomic.Int64 }

func (c *clock) now() time.Time { return time.Now().Add(time.Duration(c.skipped.Load())) }

func (c *clock) skip(d time.Duration) { c.skipped.Add(int64(max(d, 0))) }

// NewTarget checks a sample without calling anything. The destination can serve nothing else afterwards.
func NewTarget(name string, configured destination.Configured, sample []byte) (*Target, error) {
	t := &Target{
		Sleep: sleep, name: name, destination: configured, contract: configured.Contract(), wire: configured.Wire(),
		sample: bytes.TrimPrefix(sample, []byte("\ufeff")), reference: configured.Layout().Reference, clock: &clock{},
	}
	if t.wire.Secrets.Any(liveKey.MatchString) {
		return nil, ErrLiveKey
	}
	if err := t.checkSample(); err != nil {
		return nil, fmt.Errorf("the sample cannot be sent: %w", err)
	}
	return t, nil
}

// Sandbox starts the built-in provider as a target, which stop ends.
func Sandbox() (target *Target, stop func(), err error) {
	shared := &clock{}
	provider := newSandbox(shared.now)
	server := httptest.NewServer(provider)
	parsed, err := config.Parse(fmt.Appendf(nil, sandboxConfig, server.URL, sandbox.APIKey), nil)
	if err == nil {
		target, err = NewTarget("sandbox", parsed.Destinations["sandbox"], []byte(sandboxSample))
	}
	if err != nil {
		server.Close()
		return nil, nil, err
	}
	target.clock, target.sharesClock = shared, true
	target.Sleep = func(_ context.Context, d time.Duration) { shared.skip(d) }
	target.fail = func(id string) error { return provider.FailRefund(id, "expired_or_canceled_card") }
	return target, server.Close, nil
}

func newSandbox(now func() time.Time) *sandbox.Provider {
	const plenty = 100_000_000
	provider := sandbox.New(now)
	provider.AddCharge(sandbox.Charge{ID: sandboxCharge, Amount: plenty})
	return provider
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// Warning says what the drill will do at the destination.
func (t *Target) Warning() string {
	return fmt.Sprintf("The drill sends the sample to %s (%s) as up to %d different operations, and undoes none of them.",
		t.name, t.destination.Route("").Address, operationsInAll)
}

func (t *Target) checkSample() error {
	parsed, err := document.ParseStrictly(t.sample)
	switch {
	case err != nil:
		return fmt.Errorf("it %w", err)
	case !parsed.IsObject():
		return errors.New("it must be a JSON object")
	case t.reference == "" && !bytes.Contains(t.sample, []byte(keyPlaceholder)):
		return errors.New("the destination has no lookup.match, so put {key} in a string that tells one operation from another")
	}
	const number = "1"
	payload, err := t.payload(number)
	if err != nil {
		return err
	}
	t.asks, err = t.destination.Describe(destination.Request{OperationKey: keyPrefix + number, Payload: payload})
	if err == nil && t.asks.Problem != "" {
		return errors.New(t.asks.Problem)
	}
	return err
}

// payload is the sample for the operation with this number, which no other operation's payload holds.
func (t *Target) payload(number string) ([]byte, error) {
	key := keyPrefix + number
	payload := bytes.ReplaceAll(t.sample, []byte(keyPlaceholder), []byte(key))
	switch given := document.At(document.Parse(t.sample), t.reference); {
	case t.reference == "", strings.Contains(given.Str, keyPlaceholder):
		return payload, nil
	case given.Type == gjson.Number:
		return sjson.SetRawBytes(payload, document.Path(t.reference), []byte(number))
	}
	return sjson.SetBytes(payload, document.Path(t.reference), key)
}

// requiredField is empty where the contract requires none.
func (t *Target) requiredField() string {
	var path string
	for _, field := range t.destination.Layout().Fields {
		if field.Required && (path == "" || path == t.reference) {
			path = field.Path
		}
	}
	return path
}

// showsWithin is how long after a call the contract lets its effect stay out of sight.
func (t *Target) showsWithin() time.Duration { return t.contract.Timeout + t.contract.Settle }
