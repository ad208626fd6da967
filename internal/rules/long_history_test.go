package rules_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
)

func (s *story) times(n int, step func(id string)) *story {
	for index := range n {
		step(fmt.Sprint("re_", index))
		s.wait(time.Millisecond)
	}
	return s
}

// longHistories each have about n entries of one or two kinds.
var longHistories = map[string]func(n int) *story{
	"timeouts, each checked too early": func(n int) *story {
		s := refund()
		return s.times(n, func(string) { s.reported(noAnswer).checked() })
	},
	"timeouts, each proved absent": func(n int) *story {
		s := refund()
		return s.times(n, func(string) { s.reported(noAnswer).settled().checked() })
	},
	"timeouts under one key, whose effect was undone": func(n int) *story {
		s := refund()
		return s.times(n, func(string) { s.sent(noAnswer) }).checked(applied("re_1")).compensated(cancel, "re_1")
	},
	"successes that nothing can confirm": func(n int) *story {
		s := refund(noLookup, unmarkedReplays)
		return s.times(n, func(id string) { s.reported(success(applied(id))) })
	},
	"successes without an id": func(n int) *story {
		s := refund(noKeys)
		return s.times(n, func(string) { s.reported(success(applied(""))).checked() })
	},
	"events of many effects": func(n int) *story {
		s := refund().sent(noAnswer)
		return s.times(n, func(id string) { s.saw(rules.FromEvent, applied(id)).checked(applied(id)) })
	},
	"checks of another account": func(n int) *story {
		s := refund()
		s.times(n, func(string) { s.sent(success(applied("re_1"))) }).Route.Account = "other"
		return s.times(n, func(string) { s.checked() })
	},
	"lookalikes that others have taken": func(n int) *story {
		s, met := refund().sent(noAnswer).settled(), []rules.Effect(nil)
		s.times(n, func(id string) { met, s.Taken = append(met, applied(id), applied(id+"b")), append(s.Taken, id) })
		return s.metLookalike(met...)
	},
	"held reruns, half of them called separate": func(n int) *story {
		s := refund()
		s.RequestID = "request"
		s.times(n, func(id string) {
			run := rules.Relative{State: rules.Resolved, Outcome: rules.Applied, Held: true, Amount: s.Revision().Amount}
			run.ID, run.RequestID = id, s.RequestID
			other := run
			other.ID += "b"
			s.Relatives = append(s.Relatives, run, other)
			s.decided(rules.DecidedSeparate, id)
		})
		question := s.verdict().Separation
		question.Question = true
		return s.asked(question)
	},
}

func (s *story) shown() wording.Explanation { return wording.Explain(s.as(support), money.ISODecimals) }

// It is not parallel, since it counts all that the process allocates.
func TestTheRulesAllocateInProportionToTheHistory(t *testing.T) {
	allocated := func(s *story) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		s.shown()
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	for name, history := range longHistories {
		// The square would be a hundredfold.
		require.Less(t, allocated(history(2000)), 25*allocated(history(200)), name)
	}
}

func BenchmarkLongHistories(b *testing.B) {
	for name, history := range longHistories {
		for _, n := range []int{630, 6300} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				s := history(n)
				for b.Loop() {
					s.shown()
				}
			})
		}
	}
}
