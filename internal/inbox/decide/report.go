package decide

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const mostReportedAttempts = 100

// Report is a call that a workflow made itself, and what happened.
type Report struct {
	Submission
	Attempts []ReportedAttempt
	// Complete is the caller's word that its libraries made no calls besides these.
	Complete bool
}

// ReportedAttempt is one of the caller's calls. Any part may be missing.
type ReportedAttempt struct {
	ID             string
	StartedAt      time.Time
	IdempotencyKey string
	Status         int
	Error          string
	// Header and Body are the reply's.
	Header http.Header
	Body   []byte
}

func (r Report) check() error {
	if len(r.Attempts) > mostReportedAttempts {
		return invalid("attempts", fmt.Sprintf("must hold at most %d attempts", mostReportedAttempts))
	}
	for index, attempt := range r.Attempts {
		field := fmt.Sprintf("attempts[%d].", index)
		if attempt.Status != 0 && (attempt.Status < 100 || attempt.Status > 599) {
			return invalid(field+"status", "must be an HTTP status, or null if no answer came")
		}
		key := attempt.IdempotencyKey
		if key != strings.TrimSpace(key) || strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
			return invalid(field+"idempotency_key", "must be printable ASCII, as it was in its header")
		}
		if err := cmp.Or(CheckText(field+"id", attempt.ID, LongestName), CheckText(field+"idempotency_key", key, LongestName),
			checkTime(field+"started_at", attempt.StartedAt)); err != nil {
			return err
		}
	}
	return nil
}

func (a ReportedAttempt) exchange() destination.Exchange {
	// A caller's "connection refused" may be its library's last try, so no error proves that nothing was sent.
	return destination.Exchange{Connected: true, Status: a.Status, Header: a.Header, Body: a.Body, Failure: a.Error}
}

func (a ReportedAttempt) answerTo(request destination.Request) *Answer {
	return &Answer{Request: request, Exchange: a.exchange()}
}

// firstKnownMoment is the earliest that an unlisted call can be taken to have started, or zero if nothing says.
func (r Report) firstKnownMoment() time.Time {
	first := r.Request.ReceivedAt
	for _, attempt := range r.Attempts {
		if first.IsZero() || !attempt.StartedAt.IsZero() && attempt.StartedAt.Before(first) {
			first = attempt.StartedAt
		}
	}
	return first
}

// Identity is what makes reporting an attempt again add nothing.
func (a ReportedAttempt) Identity() string {
	if a.ID != "" {
		return "id:" + a.ID
	}
	content := fmt.Appendf(nil, "%d %q %d %q %v %q", a.StartedAt.UnixNano(), a.IdempotencyKey, a.Status, a.Error, a.Header, a.Body)
	return fmt.Sprintf("content:%x", sha256.Sum256(content))
}

// identityIn keeps runs apart, since each numbers its attempts from the start and can fail in the same words.
func (c *Change) identityIn(run string, reported ReportedAttempt) string {
	if _, claimed := c.claimOf(reported); claimed || run == "" || run == c.ExecutionID {
		return reported.Identity()
	}
	return fmt.Sprintf("run:%q:%s", run, reported.Identity())
}

// indexOfReported returns -1 if no attempt has the identity.
func (c *Case) indexOfReported(identity string) int {
	for index := range c.Attempts {
		if reported := c.Attempts[index].ReportedAs; reported != nil && *reported == identity {
			return index
		}
	}
	return -1
}

func (c *Case) hasReported(identity string) bool { return c.indexOfReported(identity) >= 0 }

// contradictsItsID reports whether the attempt cannot be the call that was recorded under its id.
// Taking it for a repeat would hide a call that may have had an effect.
func (c *Change) contradictsItsID(request destination.Request, reported ReportedAttempt, run string) bool {
	identity := c.identityIn(run, reported)
	if claim, claimed := c.claimOf(reported); claimed && answeredInTime(claim) && !c.hasReported(identity) {
		identity = claimIdentity(reported.ID)
	}
	index := c.indexOfReported(identity)
	if index < 0 {
		return false
	}
	key, reply := c.Attempts[index].IdempotencyKey, c.ReplyTo(c.Attempts[index].Seq)
	request.IdempotencyKey = cmp.Or(reported.IdempotencyKey, key)
	return key != "" && request.IdempotencyKey != key ||
		reply != nil && reply.Result == rules.ResultRefused &&
			c.Target.Read(request, reported.exchange(), c.now).Result != rules.ResultRefused
}

// ArriveWith checks a report, and returns it as an arrival with the news that it brings.
func ArriveWith(token models.Token, report Report, origin models.Origin, now time.Time) (arrived *Arrival, news News, err error) {
	arrived, err = Arrive(token, report.Submission, origin, now)
	for _, attempt := range report.Attempts {
		arrived.reportedKey = cmp.Or(attempt.IdempotencyKey, arrived.reportedKey)
		request := destination.Request{OperationKey: report.Key, Payload: report.Payload, Account: report.Account, Reported: true}
		news.Answers = append(news.Answers, *attempt.answerTo(request))
	}
	if !arrived.timeGiven || origin == models.OriginImport {
		arrived.Request.ReceivedAt = report.firstKnownMoment()
	}
	return arrived, news, cmp.Or(err, report.check())
}

// RecordReport adds those of a report's calls that are new, as far as a conflict lets it.
func (c *Change) RecordReport(report Report, arrived *Arrival, conflict Conflict) error {
	switch conflict {
	case "", otherCurrency:
		return c.addReported(report)
	case otherPayload:
		return c.addConflicting(report, arrived.digest)
	default:
		return nil
	}
}
