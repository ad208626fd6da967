package destination

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"recovery-inbox/internal/platform/input"
	"recovery-inbox/internal/rules"
)

// signatureTolerance is Stripe's, and that of Standard Webhooks.
const signatureTolerance = 5 * time.Minute

// ErrIrrelevantEvent is the answer to a genuine event that can concern no operation.
var ErrIrrelevantEvent = errors.New("the event is of no concern to the inbox")

// EventReader is a Destination that understands its provider's signed events. It is asked only if its contract has Events.
type EventReader interface {
	// OpenEvent verifies a delivery and reads it. Its error is a *input.FieldError or ErrIrrelevantEvent.
	OpenEvent(header http.Header, body []byte, now time.Time) (Event, error)
	// ReadEvent says what an event's raw text shows of the request's effect. It shows
	// nothing unless it has both the effect's id and its status.
	ReadEvent(request Request, raw []byte) (effect rules.Effect, shown bool)
	// MarksWithKey reports whether an event's reference is an operation's key, as opposed to its Asked.Reference.
	MarksWithKey() bool
}

// Event is a verified message from the provider about one effect.
type Event struct {
	// ID is the same in every delivery of the event.
	ID   string
	Type string
	// Account is as in rules.Route.
	Account string
	// ProviderID and Reference say whose effect it is. One of them may be empty.
	ProviderID string
	Reference  string
	// Payments holds every id that it gives the effect's payment.
	Payments []string
	// Raw is the body, with the destination's own secrets blanked.
	Raw []byte
}

// CheckSignedAt refuses a signature's timestamp, in Unix seconds, unless it is close to now.
// The libraries would judge it by the wall clock.
func CheckSignedAt(header, timestamp string, now time.Time) error {
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil || seconds < now.Add(-signatureTolerance).Unix() || seconds > now.Add(signatureTolerance).Unix() {
		return &input.FieldError{Field: header, Problem: "must give a time within 5 minutes of the inbox's clock"}
	}
	return nil
}

// BadSignature is the error for a header that does not prove who sent the body.
func BadSignature(header string) error {
	return &input.FieldError{Field: header, Problem: "holds no signature of this body by the destination's webhook_secret"}
}
