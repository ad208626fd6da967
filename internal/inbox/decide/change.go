// Package decide makes every decision about an operation, and does no I/O. The inbox loads a Case,
// begins a Change on it, calls one of the Change's methods, and writes what Finish returns.
//
// The rules say what is true and what is allowed. This package says what then goes into the history,
// who is told, and which job comes next. Start with change.go, and then attempt.go.
package decide

import (
	"cmp"
	"strings"
	"time"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
)

// Agent is who makes a change: a person, a workflow, or the inbox, which is the zero value.
type Agent struct {
	rules.Actor
	// Token is the name of the workflow's token.
	Token string
	// AsOwner is set when the right to send comes from owning the operation, not from an approval.
	AsOwner bool
	// Retries is set for a person whose retry was refused, and who gets a check in its place.
	Retries bool
	// Wake is the wake time that the running job stands for.
	Wake time.Time
	// Finishing is the attempt whose result the agent brings.
	Finishing rules.Seq
	// HandsIn is set for a workflow's send or claim.
	HandsIn bool
	// Waits is set for a caller who takes any error for a no, and reports whether it still waits for its answer.
	Waits func() bool
	// HasRoom is set while it holds a place within the destination's limits.
	HasRoom bool
}

func (a Agent) name() string { return cmp.Or(a.Name, a.Token) }

// Change is one decision on one locked operation, at one moment. If one of its methods fails, nothing of it is kept.
type Change struct {
	*Case
	// Permission is the rules' answer to what the agent asked for.
	Permission rules.Permission
	// Call and Claim are an attempt that has been added, for the inbox or the workflow to make after the commit.
	Call  *Call
	Claim Claim
	// Approved is the proposal that has got its last signature, and Compensation the draft that carries it out, if one does.
	Approved     *models.Proposal
	Compensation *Case
	// Outgrown is set when the change has given the operation another payment or original, and it must be surveyed again.
	Outgrown bool

	by   Agent
	news News
	now  time.Time
	// versionFound is the operation's version before this change touched it.
	versionFound string
	// arrived is the submission that is being taken in, if one is.
	arrived *Submission
	// turn is when a job may first go on with it, if that is not at once.
	turn   time.Time
	writes Writes
	// ownEffects is kept by ownsEffect and tie.
	ownEffects map[string]bool
}

// Writes is all that a change has decided to write, in one transaction.
type Writes struct {
	// Record has the operation's new row, and its other new rows in Unsaved. It is nil if there is nothing to save.
	Record *models.Record
	Jobs   []jobs.Planned
	// Wakes names other operations, each of which gets a jobs.Advance for At.
	Wakes []models.Kin
	At    time.Time
}

// Begin starts a change of a case that has been locked and surveyed. It may return ErrAside.
func (c *Case) Begin(by Agent, news News, now time.Time) (*Change, error) {
	// Work that a workflow hands in is kept anyway, and so is the answer to a call, which exists nowhere else.
	if c.Flow.aside != "" && !by.HandsIn && by.Finishing == 0 {
		return nil, ErrAside
	}
	change := &Change{Case: c.Judge(by.Actor, now), by: by, news: news, now: now, writes: Writes{Record: c.Record, At: now}}
	change.versionFound = c.Verdict.Version
	change.lapseAttempt()
	// The payment's other id can bring other operations into view.
	if found := news.Lookup; found != nil && found.Payment != nil && found.Digest == c.Revision().Digest && len(c.Payment().IDs) == 0 {
		c.NotePayment(*found.Payment, now)
		change.Outgrown = true
	}
	return change, nil
}

// Finish draws the consequences of what was added, and ends the change. Up to copyVerdict, each step may add
// to the history and so change the verdict that the next one reads. The steps after it only read the verdict.
func (c *Change) Finish() Writes {
	if c.IsUnjudged() {
		return c.keepUnjudged()
	}
	c.matchEvents()
	c.reconsider()
	overturned := c.Verdict.Contradicted
	if overturned {
		c.observe(c.decision(rules.Decision{Kind: rules.DecidedReopen, ByEvidence: true}, "decision:overturned"))
		c.PersonOnly = true
		c.reconsider()
	}
	c.doubtIfReopened()
	c.doubtIfSetAsideWhileSuspected()
	c.closeByApology()
	c.lapseProposals()
	c.noteOutlived()
	c.renewDeadlineIfReopened()
	c.askAboutHold()
	c.askAboutAmount()
	if c.Verdict.HandsOver && !c.PersonOnly {
		c.PersonOnly = true
		c.reconsider()
	}
	c.copyVerdict()
	c.noteStrategy()
	if !c.HasNews() && (c.State != c.Saved.State || c.Outcome != c.Saved.Outcome) {
		c.observe(models.Event{Kind: models.EventState})
	}
	c.schedule()
	c.nudgeSteps()
	c.nudgePayment()
	c.announce()
	c.noteSignOfLife()
	c.noticeChanges(overturned)
	return c.writes
}

// reconsider asks the rules again, after something was added.
func (c *Change) reconsider() { c.Judge(c.by.Actor, c.now) }

// record appends an event as done by the agent.
func (c *Change) record(event models.Event) rules.Seq {
	return c.observe(event.By(c.by.ID, c.by.name()))
}

// observe appends an event that is the inbox's own doing, whoever's change brought it about.
// Words that hold a secret are kept whole only as its raw text, which is encrypted and can be revealed.
func (c *Change) observe(event models.Event) rules.Seq {
	if masked := c.Prose(event.Words); masked != event.Words {
		event.Words, event.ContentID = masked, c.AddContent([]byte(event.Words))
	}
	if event.Fact != nil {
		c.quoteEffects(event.Fact)
	}
	return c.AddEvent(event, c.now)
}

// lastWords are those of the newest event, as the history may repeat them.
func (c *Change) lastWords() string { return c.Unsaved.Events[len(c.Unsaved.Events)-1].Words }

// event is an entry for the history. wording/history.go has the sentence for each code, which begins with the event's kind.
func (c *Case) event(code rules.Code, args ...string) models.Event {
	kind, _, _ := strings.Cut(string(code), ":")
	return models.Event{Kind: models.EventKind(kind), Sentence: wording.For(c.Contract).Sentence(code, args...)}
}

func (c *Case) decision(decided rules.Decision, code rules.Code, args ...string) models.Event {
	return c.event(code, args...).Showing(models.Fact{Decision: &decided})
}
