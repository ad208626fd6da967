package decide

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// mayStillDecline is false once there is an effect, and after a first decline, which an approver may have overruled.
func (c *Case) mayStillDecline() bool {
	declined := slices.ContainsFunc(c.History().Decisions, func(d rules.Decision) bool { return d.Kind == rules.DecidedDecline })
	return !declined && !c.Verdict.State.Closed() && len(rules.StandingIDs(c.Verdict.Effects)) == 0
}

// keepCallbackAddress takes the newest address, since a rerun waits at one of its own.
func (c *Change) keepCallbackAddress(address string) {
	if address != "" {
		c.CallbackID = c.AddSecret([]byte(address))
	}
}

func (k *Catalog) checkCallbackAddress(workflow, address string) error {
	if address != "" && !k.Workflow(workflow).Callback.Allows(address) {
		return invalid("callback_url", "must be on a host that the callback setting of the operation's workflow names")
	}
	return nil
}

// clockSkew is how far a caller's clock may run ahead before its time counts as a mistake.
const clockSkew = 5 * time.Minute

// Arrival is a checked submission on its way in.
type Arrival struct {
	Submission
	By     Agent
	Origin models.Origin
	// Aside leaves the payload unread, since the current settings may read it otherwise than this replica's.
	Aside bool

	// at is when it came, which the reads before its first call can put well before its commit.
	at     time.Time
	token  models.Token
	digest string
	// reportedKey is the idempotency key that the caller used, if it said.
	reportedKey string
	// timeGiven is set when the request itself says when the customer asked.
	timeGiven bool
	// turn counts from 1 in its workflow's rota of owners, once it has taken one.
	turn uint64
}

// Arrive checks a submission.
func Arrive(token models.Token, submission Submission, origin models.Origin, now time.Time) (*Arrival, error) {
	digest, err := submission.check(origin)
	// Word of a failed run names no destination, and refusing it would lose it.
	if err == nil && submission.Destination != "" && !token.Permits(submission.Destination) {
		err = ErrNotPermitted
	}
	return &Arrival{
		Submission: submission, Origin: origin, at: now, token: token, digest: digest, timeGiven: !submission.Request.ReceivedAt.IsZero(),
		By: Agent{Token: token.Name, HandsIn: origin.AsksForCall() || origin == models.OriginClaim},
	}, err
}

// Draft builds the operation that an arrival would be, if its key is new.
func (k *Catalog) Draft(arrived *Arrival) (*Case, error) {
	now, origin := arrived.at, arrived.Origin
	received := arrived.Request.ReceivedAt.UTC().Truncate(time.Microsecond)
	if received.IsZero() || received.After(now) {
		received = now
	}
	// Work that is handed over to be sent is asked for now, unless it says otherwise. A report can come long after its request.
	timed := arrived.timeGiven && origin != models.OriginErrorTrigger || origin.AsksForCall()
	plausible := !arrived.Request.ReceivedAt.After(now.Add(clockSkew))
	secondHand := origin == models.OriginImport || origin == models.OriginErrorTrigger || origin == models.OriginLogged
	draft := k.Open(&models.Record{Operation: models.Operation{
		ID: k.newID(), Key: arrived.Key, Destination: arrived.Destination, Account: arrived.Account,
		Origin: origin, TokenID: models.Nullable(arrived.token.ID), Title: arrived.Title,
		CustomerID: arrived.Customer.ID, CustomerName: arrived.Customer.Name, CustomerEmail: arrived.Customer.Email,
		RequestID: arrived.Request.ID, RequestURL: arrived.Request.URL,
		Workflow: arrived.Workflow.Name, WorkflowVersion: arrived.Workflow.Version, Step: arrived.Workflow.Step,
		ExecutionID: arrived.Workflow.ExecutionID, ExecutionURL: arrived.Workflow.URL, AfterKeys: arrived.After,
		Separate: arrived.Separate, AlreadyMade: arrived.AlreadyMade,
		ByPerson: arrived.ByPerson || origin.ByPerson(), KeyImprovised: arrived.ByAgent || arrived.KeyInvented || secondHand || origin.ByPerson(),
		ReceivedKnown: timed && plausible, ReceivedGiven: arrived.timeGiven && plausible,
		ReceivedAt: received, CreatedAt: now, DueAt: received.Add(k.Workflow(arrived.Workflow.Name).ResolveWithin),
		Progress: models.Progress{PersonOnly: arrived.token.ReportOnly || secondHand},
	}})
	draft.ruleOnEligibility(arrived.Decision)
	event := draft.event("received:" + rules.Code(origin))
	event.ContentID = draft.AddContent(draft.maskLabels(arrived.Payload))
	draft.AddEvent(event.By(arrived.By.ID, arrived.By.name()), now)
	draft.AddIdentifiers(models.ByReference, draft.RequestID, draft.CustomerID, draft.ExecutionID)
	draft.AddIdentifiers(models.ByEarlierStep, draft.AfterKeys...)
	return draft, draft.revise(proposedRevision{
		payload: arrived.Payload, digest: arrived.digest, currency: arrived.Currency,
		reported: !origin.AsksForCall(), reportedKey: arrived.reportedKey, unread: arrived.Aside,
	})
}

// maskLabels takes secrets out of what lists show and search. It returns, as JSON, those that it changed as they came.
func (c *Case) maskLabels(payload []byte) []byte {
	whole := map[string]string{}
	replace := func(name string, label *string, masked string) {
		if masked != *label {
			whole[name], *label = *label, masked
		}
	}
	if c.Title != "" {
		replace("title", &c.Title, mask.New(payload, c.Target.Sensitive()).Beside(c.Key, c.RequestID, c.CustomerID).Prose(c.Title))
	}
	replace("customer.name", &c.CustomerName, mask.Plain(c.CustomerName))
	replace("customer.email", &c.CustomerEmail, mask.Plain(c.CustomerEmail))
	replace("request.url", &c.RequestURL, mask.Link(c.RequestURL))
	replace("workflow.url", &c.ExecutionURL, mask.Link(c.ExecutionURL))
	replace("workflow.step", &c.Step, mask.Plain(c.Step))
	replace("workflow.version", &c.WorkflowVersion, mask.Link(c.WorkflowVersion))
	if len(whole) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(whole) // Strings always marshal.
	return encoded
}

// IsOnlyKept reports whether no call could follow the reads for a draft.
func (c *Case) IsOnlyKept() bool {
	return len(c.surroundings.Paused) > 0 || c.Revision().Problem != "" || c.FirstRuling().Declines()
}

// Admit takes in a new operation. Owners holds the users of OwnersOf, and cycle is set if one of its earlier steps waits for it.
func (c *Change) Admit(arrived *Arrival, owners []models.User, cycle bool) error {
	c.arrived = &arrived.Submission
	if cycle {
		return invalid("after", "names a step that itself waits for this operation")
	}
	if err := c.catalog.Vet(arrived, owners); err != nil {
		return err
	}
	c.assignFirstOwner(arrived, owners)
	c.keepCallbackAddress(arrived.CallbackURL)
	c.recordRuling(arrived.Decision)
	if c.by.HandsIn {
		c.doubtIfReportedUnreadably()
	}
	c.RecordLookup()
	return nil
}

// Vet refuses an owner or a callback address that a new operation could not have.
func (k *Catalog) Vet(arrived *Arrival, owners []models.User) error {
	if arrived.Owner != "" && !slices.ContainsFunc(owners, func(user models.User) bool {
		return user.Email == models.NormalEmail(arrived.Owner) && user.Absence() != models.NoRole
	}) {
		return invalid("owner", "must be the email address of a user with the support, approver or manager role")
	}
	return k.checkCallbackAddress(arrived.Workflow.Name, arrived.CallbackURL)
}

// Repeat takes in a key that is known. It notes how the repeat differs, and returns the field that conflicts, if any.
func (c *Change) Repeat(repeat *Arrival) (conflict Conflict, err error) {
	if !repeat.token.Sees(c.Operation) {
		return "", ErrKeyTaken
	}
	c.arrived = &repeat.Submission
	switch saved := c.Revisions[0].Currency; {
	case repeat.Destination != c.Destination:
		conflict = otherDestination
	case repeat.Account != c.Account:
		conflict = otherAccount
	case !slices.ContainsFunc(c.Revisions, func(r models.Revision) bool { return r.Digest == repeat.digest }):
		conflict = otherPayload
	case repeat.Currency != "" && saved != "" && repeat.Currency != saved:
		conflict = otherCurrency
	default:
		if repeat.Decision.declines() && c.mayStillDecline() {
			c.record(c.decision(rules.Decision{Kind: rules.DecidedDecline}, "decision:declined_later"))
		}
		// This caller may get an error, after which no job may send what another way in had left to one.
		if repeat.Origin == models.OriginSDK && c.Origin != models.OriginSDK && !c.PersonOnly && !c.Verdict.State.Closed() {
			c.PersonOnly = true
			c.record(c.event("received:sdk_joined"))
		}
		c.keepCallbackAddress(repeat.CallbackURL)
		return "", c.catalog.checkCallbackAddress(c.Workflow, repeat.CallbackURL)
	}
	event := c.event("conflict:refused", string(conflict))
	// Another destination's payload could hold fields that this one does not know to mask.
	if conflict == otherPayload {
		event.ContentID = c.AddContent(repeat.Payload)
	}
	c.record(event)
	return conflict, nil
}

// RepairedAwayFrom reports whether a repeat of its key asks for another amount or payment than the operation now does.
func (c *Case) RepairedAwayFrom(repeat Submission) bool {
	if len(c.Revisions) == 1 {
		return false
	}
	digest, _ := repeat.check(models.OriginSDK) // One that fails matches no revision.
	present := c.Revision()
	return !slices.ContainsFunc(c.Revisions, func(asked models.Revision) bool {
		samePayment := asked.Payment == present.Payment || slices.Contains(c.PaymentIDs(), asked.Payment)
		sameAmount := termsOf("", asked.Amount) == termsOf("", present.Amount) && !namedApart(asked.Currency, present.Currency)
		return asked.Digest == digest && samePayment && sameAmount
	})
}

// CompareRow is Repeat for an imported row, which changes nothing, and of which only what it states is held against the operation.
func (a *Arrival) CompareRow(known models.KnownKey) error {
	var differs Conflict
	switch {
	case cmp.Or(a.Destination, known.Destination) != known.Destination:
		differs = otherDestination
	case cmp.Or(a.Account, known.Account) != known.Account:
		differs = otherAccount
	case string(a.Payload) != NoPayload && !slices.Contains(known.Digests, a.digest):
		differs = otherPayload
	case a.Currency != "" && known.Currency != "" && a.Currency != known.Currency:
		differs = otherCurrency
	default:
		return nil
	}
	return invalid("key", "is already in the inbox with another "+string(differs)+", which stays as it was saved")
}
