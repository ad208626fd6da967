// Package payment holds a payment's panel, and the page on which a person asks for a refund of one.
package payment

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/money"
	"recovery-inbox/views/ui"
)

const (
	// openLines are shown at once. The rest, up to mostLines, are one click away.
	openLines, mostLines = 5, 60
	// sameReading is how much older than the list what was paid may be, without a time of its own.
	sameReading = time.Hour
)

// stretch is a part of the bar, in percent of what was paid.
type stretch struct{ class, x, width string }

func stretchesOf(s *inbox.Statement) (stretches []stretch) {
	var from float64
	for stage, class := range []string{inbox.StageRefunded: "is-refunded", inbox.StagePending: "is-pending", inbox.StageUnknown: "is-unknown"} {
		if width := min(100*float64(s.Sum(inbox.Stage(stage)))/float64(max(s.Funds.Paid, 1)), 100-from); width > 0 {
			stretches = append(stretches, stretch{class, fmt.Sprintf("%.1f%%", from), fmt.Sprintf("%.1f%%", max(width, 1))})
			from += width
		}
	}
	return stretches
}

func statusOf(s *inbox.Statement, line inbox.Line) ui.Status {
	switch line.Stage {
	case inbox.StageRefunded:
		return ui.Status{Tone: ui.ToneSuccess, Label: cmp.Or(ui.OnlyIf(s.Contract.Noun == "refund", "Refunded"), "Done")}
	case inbox.StagePending:
		return ui.Status{Tone: ui.ToneInfo, Label: "Pending"}
	case inbox.StageUnknown:
		return ui.Status{Tone: ui.ToneUnknown, Label: "Unknown"}
	case inbox.StageFailed:
		return ui.Status{Tone: ui.ToneDanger, Label: "Failed"}
	case inbox.StageCancelled:
		return ui.Status{Tone: ui.ToneNeutral, Label: "Cancelled"}
	default:
		if line.Operation.PaidOtherwise {
			return ui.Status{Tone: ui.ToneWarning, Label: "Paid another way"}
		}
		return ui.StatusOf(*line.Operation)
	}
}

func amountOf(s *inbox.Statement, line inbox.Line) string {
	switch {
	case line.Minor == 0:
		return "Amount unknown"
	case line.Stage == inbox.StageUnpaid && line.Operation.Currency != "":
		return line.Operation.MoneyAsked()
	case s.Currency == "" && line.Operation != nil:
		return money.Format(line.Minor, line.Operation.Currency, line.Operation.Decimals)
	}
	return s.Format(line.Minor)
}

// detailOf says who and when.
func detailOf(ctx context.Context, line inbox.Line) string {
	return ui.Joined(line.Asker, ui.OnlyIf(!line.At.IsZero(), ui.ClockText(ctx, line.At)),
		ui.OnlyIf(line.Duplicate, "Its duplicate, not sent"), ui.OnlyIf(line.Twin && !line.Duplicate, "Same amount as this one"))
}

// setApart is empty unless money is neither refunded nor left.
func setApart(s *inbox.Statement) string {
	pending, unknown := s.Sum(inbox.StagePending), s.Sum(inbox.StageUnknown)
	if s.Funds == nil || pending+unknown == 0 {
		return ""
	}
	return "Not counted as refunded or as left: " +
		ui.JoinedBy(" and ", ui.OnlyIf(pending > 0, s.Format(pending)+" pending"), ui.OnlyIf(unknown > 0, s.Format(unknown)+" unknown")) + "."
}

// source says where the figures are from, and what they may lack.
func source(ctx context.Context, s *inbox.Statement) string {
	provider := s.Contract.Provider
	switch {
	case !s.ReadAt.IsZero():
	case !s.Contract.ReadsPayments || !s.Contract.Lookup.Available:
		return "The inbox cannot read payments at " + provider + ", so it does not know what was paid or what is left. A " + s.Contract.Noun + " made outside the inbox may be missing here."
	case s.FailedSince:
		return provider + " could not be read, so what was paid and what is left are not known."
	default:
		return "Not read at " + provider + " yet. Check provider reads it."
	}
	return ui.JoinedBy(" ",
		"As "+provider+" showed it "+when(ctx, s.ReadAt)+ui.OnlyIf(s.SentSince, ", before this was sent")+".",
		ui.OnlyIf(s.Funds == nil, "What was paid has not been read. Check provider reads it."),
		ui.OnlyIf(s.Funds != nil && s.ReadAt.Sub(s.FundsAt) > sameReading, "What was paid was read "+when(ctx, s.FundsAt)+"."),
		ui.OnlyIf(s.Partial, "There may be more refunds than these."),
		ui.OnlyIf(s.FailedSince, "A later check failed."))
}

// when ends a sentence: "today at 10:03", "yesterday at 10:03", "on Monday 10:03".
func when(ctx context.Context, at time.Time) string {
	now, local := ui.Now(ctx), at.In(ui.Zone(ctx))
	clock := local.Format("15:04") + ui.OnlyIf(ui.Zone(ctx) == time.UTC, " UTC")
	switch local.Format(time.DateOnly) {
	case now.Format(time.DateOnly):
		return "today at " + clock
	case now.AddDate(0, 0, -1).Format(time.DateOnly):
		return "yesterday at " + clock
	}
	return "on " + ui.ClockText(ctx, at)
}
