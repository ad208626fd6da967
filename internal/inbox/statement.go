package inbox

import (
	"cmp"
	"slices"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Statement is a payment as its provider last showed it, with what the inbox knows beside that.
// Where the two differ it counts less as refunded, and less as left.
type Statement struct {
	Contract rules.Contract
	Currency string
	Decimals int
	Test     bool
	// ReadAt is zero if there is no reading. Funds may come from an earlier one, at FundsAt, and is nil if none had them.
	ReadAt, FundsAt time.Time
	Funds           *models.Funds
	// Partial is set if the reading may lack refunds. FailedSince and SentSince tell of a later check that did not work, and a later attempt.
	Partial, FailedSince, SentSince bool
	Disputed                        bool
	// Lines has the operation's own first, and then the newest.
	Lines []Line
}

// Stage is what a line means for the payment's money.
type Stage int

// The stages. The first three take from what is left.
const (
	StageRefunded Stage = iota
	StagePending
	StageUnknown
	StageFailed
	StageCancelled
	// StageUnpaid is an operation that has taken nothing from the payment.
	StageUnpaid
)

// Takes reports whether the money has gone back, or may have.
func (s Stage) Takes() bool { return s <= StageUnknown }

// Line is a refund on a payment, or an operation that asks for one.
type Line struct {
	// Minor is zero if the amount is not known.
	Minor int64
	Stage Stage
	At    time.Time
	// Operation is nil for a refund that was made outside the inbox. Asker is the person or the workflow behind it.
	Operation *models.Operation
	Asker     string
	// Own is set for the operation whose statement it is, and Twin and Duplicate say what another is to that.
	Own, Twin, Duplicate bool
	// Listed is set if the reading has it. Gap is set for what the provider's sums have beyond its list.
	Listed, Gap bool

	name string
}

// Sum adds up the lines in these stages.
func (s *Statement) Sum(stages ...Stage) (minor int64) {
	for _, line := range s.Lines {
		if slices.Contains(stages, line.Stage) {
			minor += line.Minor
		}
	}
	return minor
}

// Left is the most that can still be refunded. It is exact only if nothing may have been missed, and means nothing without Funds.
func (s *Statement) Left() (minor int64, exact bool) {
	if s.Funds == nil {
		return 0, false
	}
	unmeasured := slices.ContainsFunc(s.Lines, func(line Line) bool { return line.Stage.Takes() && line.Minor == 0 })
	return max(s.Funds.Paid-s.Sum(StageRefunded, StagePending, StageUnknown), 0), !s.Partial && !s.Disputed && !unmeasured
}

// Format writes an amount in the payment's currency.
func (s *Statement) Format(minor int64) string { return money.Format(minor, s.Currency, s.Decimals) }

// savedStatement reads nothing but the case.
func savedStatement(c *Case) *Statement {
	s, last := blankStatement(c), new(models.Reading)
	for _, event := range c.Facts {
		if check, reading := event.Fact.Check, event.Fact.Reading; reading != nil && reading.Named == c.Revision().Payment {
			s.note(reading, check.StartedAt)
			last, s.SentSince = reading, c.AttemptedSince(event.Seq)
		} else if check != nil && !check.Succeeded() {
			s.FailedSince = true
		}
	}
	return s.fill(c, last)
}

func blankStatement(c *Case) *Statement {
	currency := cmp.Or(c.Payment().Currency, c.Currency)
	return &Statement{
		Contract: c.Contract, Currency: currency, Decimals: c.Target.Amounts().Decimals(currency),
		Test: cmp.Or(c.Payment().Mode, c.Contract.Mode) == rules.TestMode,
	}
}

// note takes in readings from the oldest to the newest.
func (s *Statement) note(reading *models.Reading, at time.Time) {
	if s.ReadAt, s.Partial, s.FailedSince = at, reading.Partial, false; reading.Funds != nil {
		s.Funds, s.FundsAt = reading.Funds, at
	}
}

func (s *Statement) fill(c *Case, reading *models.Reading) *Statement {
	others := c.OtherRefunds()
	s.addListed(reading, others)
	for _, effect := range c.Verdict.Lookalikes {
		if s.indexOf(effect.Name()) < 0 {
			s.Lines = append(s.Lines, lineOf(models.Listed(effect, uuid.Nil)))
		}
	}
	s.Disputed = s.Funds != nil && s.Funds.Disputed || c.Cause == rules.CauseDisputed
	for i := range others {
		s.addOther(&others[i].Operation, c.IsNew())
		s.Disputed = s.Disputed || others[i].Cause == rules.CauseDisputed
	}
	for i := range s.Lines {
		if other := s.Lines[i].Operation; other != nil {
			s.Lines[i].Twin = slices.Contains(c.Verdict.Twins, other.ID.String())
			s.Lines[i].Duplicate = other.Duplicate && other.DuplicateOf != nil && *other.DuplicateOf == c.ID
		}
	}
	if !c.IsNew() {
		s.addOwn(c)
	}
	slices.SortStableFunc(s.Lines, func(a, b Line) int {
		if a.Own != b.Own {
			return map[bool]int{true: -1, false: 1}[a.Own]
		}
		return b.At.Compare(a.At)
	})
	return s
}

func lineOf(refund models.ListedRefund) Line {
	line := Line{Minor: refund.Minor, At: refund.At, name: refund.Name, Stage: StageFailed}
	switch {
	case refund.Status == rules.EffectApplied:
		line.Stage = StageRefunded
	case refund.Status == rules.EffectPending:
		line.Stage = StagePending
	case refund.Cancelled:
		line.Stage = StageCancelled
	}
	return line
}

func (s *Statement) indexOf(name string) int {
	return slices.IndexFunc(s.Lines, func(line Line) bool { return name != "" && line.name == name })
}

func (s *Statement) addListed(reading *models.Reading, others []models.Relative) {
	for _, refund := range reading.Refunds {
		line := lineOf(refund)
		line.Listed = true
		for i := range others {
			// An operation may have made the refund its own since it was read.
			if other := &others[i].Operation; refund.Name != "" && other.ProviderID == refund.Name || other.ID == refund.Of && line.Operation == nil {
				line.Operation = other
			}
		}
		s.Lines = append(s.Lines, line)
	}
	if funds := reading.Funds; funds != nil {
		if gap := funds.Paid - max(funds.Left, 0) - s.Sum(StageRefunded, StagePending); gap > 0 {
			s.Lines = append(s.Lines, Line{Minor: gap, Stage: StageUnknown, Listed: true, Gap: true})
		}
	}
}

// addOther adds what an operation has taken beyond its listed refunds. Unless the reading was just made, its row may be the newer.
func (s *Statement) addOther(other *models.Operation, justRead bool) {
	line := Line{Operation: other, Minor: valueOr(cmp.Or(other.Paid, other.Amount)), At: *cmp.Or(other.PaidAt, &other.CreatedAt), Stage: StageUnknown}
	if index := s.indexOf(other.ProviderID); index >= 0 {
		listed := &s.Lines[index]
		switch listed.Operation = cmp.Or(listed.Operation, other); {
		case other.EffectFailed && !justRead:
			listed.Stage = max(listed.Stage, StageFailed)
		case other.Outcome == rules.Pending:
			if listed.Stage == StageRefunded && !justRead {
				listed.Stage = StagePending
			}
			return
		case other.Outcome == rules.Applied:
			if listed.Stage == StagePending && !justRead && other.ClosedAt != nil && !other.ClosedAt.Before(s.ReadAt) {
				listed.Stage = StageRefunded
			}
			return
		}
	}
	var listed, taken int64
	for _, known := range s.Lines {
		if known.Operation == other {
			if listed++; known.Stage.Takes() {
				taken += known.Minor
			}
		}
	}
	switch {
	case other.Outcome.WithoutEffect() && listed > 0, taken > 0 && (taken >= line.Minor || other.Outcome.WithoutEffect()):
		return
	case other.Outcome.WithoutEffect():
		line.Stage, taken = StageUnpaid, 0
	case other.Outcome == rules.Pending:
		line.Stage = StagePending
	case other.Outcome == rules.Applied && !s.shouldList(*cmp.Or(other.PaidAt, other.ClosedAt, &other.CreatedAt)):
		line.Stage = StageRefunded
	}
	line.Minor -= taken
	s.Lines = append(s.Lines, line)
}

// shouldList reports whether the reading would have a refund that was made by then.
func (s *Statement) shouldList(madeBy time.Time) bool {
	return !s.Partial && s.ReadAt.After(madeBy.Add(s.Contract.Settle))
}

// addOwn goes by the verdict, which has weighed the reading against all else that the operation has heard.
func (s *Statement) addOwn(c *Case) {
	own := Line{Own: true, Operation: new(c.Operation), Minor: valueOr(c.Amount), At: *cmp.Or(c.LastAttemptAt, &c.CreatedAt), Stage: StageUnpaid}
	own.Operation.State, own.Operation.Outcome = c.Verdict.State, c.Verdict.Outcome
	var shown, unconfirmed bool
	for _, effect := range c.Verdict.Effects {
		if slices.Contains(effect.Differs, "payment") {
			continue
		}
		line, index := lineOf(models.Listed(effect.Effect, c.ID)), s.indexOf(effect.Name())
		line.Own, line.Operation, line.Listed = true, own.Operation, index >= 0
		line.Minor, line.At = cmp.Or(line.Minor, own.Minor), cmp.Or(line.At, effect.SeenAt)
		switch cancelledAt, cancelled := cancelOf(c, effect); {
		case effect.Unconfirmed, line.Stage == StageRefunded && !line.Listed && s.shouldList(line.At):
			line.Stage = StageUnknown
		case cancelled && line.Listed && s.ReadAt.After(cancelledAt):
			line.Stage = s.Lines[index].Stage
		case cancelled:
			line.Stage = StageCancelled
		}
		if shown, unconfirmed = true, unconfirmed || effect.Unconfirmed; index >= 0 {
			s.Lines[index] = line
		} else {
			s.Lines = append(s.Lines, line)
		}
	}
	if c.Verdict.Outcome == rules.Unknown && !unconfirmed {
		own.Stage, shown = StageUnknown, false
	}
	if !shown {
		s.Lines = append(s.Lines, own)
	}
}

// cancelOf says when the provider confirmed the inbox's cancel of a refund. Any other undo leaves the refund on the payment.
func cancelOf(c *Case, effect rules.KnownEffect) (time.Time, bool) {
	if effect.Undone {
		for _, undo := range c.Followups() {
			if undo.Removes && undo.State == rules.Resolved && undo.EffectID == effect.ID {
				return undo.ClosedAt, true
			}
		}
	}
	return time.Time{}, false
}

func valueOr(amount *int64) int64 { return *cmp.Or(amount, new(int64)) }

// nameAskers reads the history only for operations that name no workflow.
func (s *Statement) nameAskers(db *gorm.DB) error {
	var unnamed []uuid.UUID
	for i, line := range s.Lines {
		if line.Operation == nil || line.Own {
			continue
		}
		if s.Lines[i].Asker = line.Operation.Workflow; line.Operation.Workflow == "" || line.Operation.Origin.ByPerson() {
			unnamed = append(unnamed, line.Operation.ID)
		}
	}
	if len(unnamed) == 0 {
		return nil
	}
	arrivals, err := models.All[models.Event](db.Select("operation_id", "actor").Where("operation_id = ANY(?) AND seq = 1", models.Array(unnamed)))
	askers := map[uuid.UUID]string{}
	for _, arrival := range arrivals {
		askers[arrival.OperationID] = arrival.Actor
	}
	for i, line := range s.Lines {
		if line.Operation != nil {
			s.Lines[i].Asker = cmp.Or(askers[line.Operation.ID], line.Asker)
		}
	}
	return err
}
